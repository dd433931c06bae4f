"""Lists, branches, loops and states."""

import pytest

import graphviz_tools as gt
from tests.programs import block, doubling_loop, mil

LIST = "list<tensor<fp32, [2]>, ?>"


def with_list(*statements):
    """x has rows [1, 2] and [3, 4], which are put at 3 and 0 of `filled`. The last statement gives `y`."""
    text = f"""program(1.3) {{ func main<ios18>(tensor<fp32, [2, 2]> x, tensor<fp32, [2]> row) {{
        {LIST} empty = make_list(init_length = int32(1), dtype = string("fp32"));
        {LIST} filled = list_scatter(ls = empty, indices = tensor<int32, [2]>([3, 0]), value = x);
        {" ".join(statements)}
    }} -> (y); }}"""
    return gt.run(gt.loads(text), {"x": [[1, 2], [3, 4]], "row": [5, 6]})


def test_a_list_grows_to_hold_what_is_scattered_and_the_old_list_stays():
    trace = with_list("int32 y = list_length(ls = filled);", "int32 before = list_length(ls = empty);")
    assert (trace["y"], trace["before"]) == (4, 1)


def test_items_are_gathered_in_the_order_asked_for():
    trace = with_list(
        f"{LIST} more = list_write(ls = filled, index = int32(1), value = row);",
        "tensor<fp32, [3, 2]> y = list_gather(ls = more, indices = tensor<int32, [3]>([1, 3, 0]));",
    )
    assert trace["y"].tolist() == [[5, 6], [1, 2], [3, 4]]
    assert not trace.findings


def test_an_item_that_was_never_written_is_reported():
    (finding,) = with_list("tensor<fp32, [2]> y = list_read(ls = filled, index = int32(2));").findings
    assert (finding.kind, finding.op) == ("unpredictable", "y")


def test_an_index_past_the_end_is_an_error():
    with pytest.raises(gt.EvalError, match="Index 4 is outside the list, which has 4 items"):
        with_list("tensor<fp32, [2]> y = list_read(ls = filled, index = int32(4));")["y"]


@pytest.mark.parametrize(("x", "expected"), [(3, 6), (-3, 9)])
def test_cond_runs_its_first_block_if_true(x, expected):
    doubled, squared = (block("", f"{kind}: fp32 = {kind}(x=x, y=x)", out=kind) for kind in ("add", "mul"))
    program = mil("x: fp32", "up: bool = greater(x=x, y=0.0)", ("y: fp32 = cond(pred=up)", doubled, squared), out="y")
    assert gt.run(program, {"x": x})["y"] == expected


@pytest.mark.parametrize("turns", [0, 3])
def test_a_loop_tests_its_condition_before_each_turn(turns):
    assert (gt.run(doubling_loop(), {"n": turns, "x": [1] * 100})["y"] == 2**turns).all()


def test_a_read_sees_the_last_write():
    program = mil(
        "total: state fp32[1], x: fp32[1]",
        "old: fp32[1] = read_state(input=total)",
        "sum: fp32[1] = add(x=old, y=x)",
        "write_state(input=total, data=sum)",
        "new: fp32[1] = read_state(input=total)",
        out="new",
    )
    trace = gt.run(program, {"total": [5], "x": [2]})
    assert (trace["old"], trace["new"], trace.state["total"]) == (5, 7, 7)
