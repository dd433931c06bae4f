"""Flatbuffers and flatc's JSON."""

import copy
import json
import pickle
import re

import numpy as np
import pytest

import graphviz_tools as gt
from tests.tosa.graphs import block, document, flatbuffer, load_json, messages, operator, tensor

OLD = document(
    "0.60",
    block(
        [
            operator("CONST", "", "w"),
            operator("CONST", "", "b"),
            operator("FULLY_CONNECTED", "x w b", "sum", input_zp=1, weight_zp=0),
            operator("RESCALE", "sum", "half", output_zp=3, multiplier=[2**30], shift=[31], scale32=True),
            operator("CLAMP", "half", "y", min_int=-5, max_int=1000),
        ],
        [
            tensor("x", "INT8", [2, 2]),
            tensor("w", "INT8", [1, 2], np.int8([2, -3])),
            tensor("b", "INT32", [1], np.int32([10])),
            tensor("sum", "INT32", [2, 1]),
            *(tensor(name, "INT8", [2, 1]) for name in ("half", "y")),
        ],
        "x",
        "y",
    ),
)
OLD_INPUT, OLD_RESULT = [[4, 2], [1, 21]], [[10], [-5]]


def scalars(names, element="FP32", **fields):
    return [tensor(name, element, **fields) for name in names.split()]


LOOP = document(
    "1.0",
    block(
        [
            operator("CONST", "", "limit"),
            operator("WHILE_LOOP", "x", "y", cond_graph="test", body_graph="double"),
            operator("IDENTITY", "total", "seen"),
        ],
        [
            *scalars("x y seen"),
            tensor("limit", "FP32", data=np.float32(10)),
            tensor("total", "FP32", data=np.float32(100), variable=True),
        ],
        "x",
        "y seen",
    ),
    block([operator("GREATER", "limit a", "more")], [*scalars("a"), tensor("more", "BOOL")], "a", "more", "test"),
    block(
        [operator("ADD", "a a", "twice"), operator("ADD", "total a", "added"), operator("IDENTITY", "added", "total")],
        scalars("a twice added"),
        "a",
        "twice",
        "double",
    ),
)


def bare(graph):
    return re.sub(r'"(\w+)":', r"\1:", json.dumps(graph, indent=2))


def edited(graph, change):
    graph = copy.deepcopy(graph)
    change(graph["regions"][0]["blocks"][0])
    return graph


@pytest.mark.parametrize(
    "content",
    [
        flatbuffer(OLD),
        flatbuffer(OLD | {"version": {}}),
        json.dumps(OLD),
        json.dumps(OLD | {"version": {}}),
        bare(OLD),
        bare(OLD).replace("\n", " | |\n") + " |",
        " ".join(bare(OLD).replace("\n", " | |\n").split()),
        "\ufeff```json\r\n" + bare(OLD).replace("\n", "\r\n") + "\r\n```\r\n",
        bare(OLD).replace('"INT8"', "INT8").replace("\n}", ", // the end\n}"),
    ],
    ids=["binary", "no version", "strict", "empty version", "bare", "debris", "reflowed", "fenced", "lax"],
)
def test_every_spelling_gives_the_same_run(content):
    program = pickle.loads(pickle.dumps(gt.loads(content)))
    assert (program.version, messages(gt.check(program), "invalid")) == ("0.60", [])
    assert gt.run(program, OLD_INPUT)["y"].tolist() == OLD_RESULT


def test_the_listing_shows_what_the_file_said():
    program = load_json(OLD)
    statement = program.text.content[slice(*program.ops["half"].span)]
    assert statement.startswith("half: int8[2, 1] = RESCALE(sum, input_zp=0, output_zp=3, multiplier=[1073741824]")
    assert program.ops["half"].attrs["double_round"] == "false"
    assert program.graph.nodes["sum"]["op"] == "FULLY_CONNECTED"


@pytest.mark.parametrize("encode", [json.dumps, flatbuffer])
def test_a_loop_reads_outer_values_and_writes_a_variable(encode):
    program = gt.loads(encode(LOOP))
    trace = gt.run(program, {"x": 3})
    assert (trace["y"], trace["seen"], list(trace.findings)) == (12, 109, [])
    assert gt.run(program, {"x": 3, **trace.state})["seen"] == 118
    assert "EXT-CONTROLFLOW (first at y), EXT-VARIABLE" in messages(gt.check(program), "profile")[0]


def test_reading_a_variable_that_has_no_value_is_unpredictable():
    program = load_json(edited(LOOP, lambda main: main["tensors"][-1].pop("data")))
    assert "total is read before" in messages(gt.run(program, {"x": 3}).findings, "unpredictable")[0]
    assert not gt.run(program, {"x": 3, "total": 0}).findings


@pytest.mark.parametrize(
    ("version", "element", "data", "expected"),
    [
        ("1.0", "INT4", bytes([0xF7, 0x09]), [7, -1, -7]),
        ("1.0", "INT48", (2**47 - 1).to_bytes(6, "little") + bytes([255] * 6), [2**47 - 1, -1]),
        ("1.0", "BOOL", bytes([1, 0, 2, 0, 0, 0, 0, 0]), [True, False, True]),
        ("1.0", "BF16", bytes([0x80, 0x3F, 0x00, 0xC0]), [1, -2]),
        ("0.80", "BF16", np.float32([1, -2]).tobytes(), [1, -2]),
        ("1.0", "FP8E5M2", bytes([0x3C, 0x7C]), [1, np.inf]),
    ],
)
def test_stored_cells(version, element, data, expected):
    graph = document(
        version, block([operator("CONST", "", "c")], [tensor("c", element, [len(expected)], data)], "", "c")
    )
    program = gt.loads(flatbuffer(graph))
    assert gt.run(program, {})["c"].astype(float).tolist() == expected
    assert messages(gt.check(program), "invalid") == []


@pytest.mark.parametrize(
    ("graph", "change", "op", "words"),
    [
        (OLD, lambda main: main["tensors"][2].update(data=[1, 2]), "b", "has 2 bytes of data, but int32[1] takes 4"),
        (OLD, lambda main: main["tensors"][2].update(data=[0] * 16), "b", "has 16 bytes of data"),
        (OLD, lambda main: main["tensors"][1].update(shape=[2**30, 2**30]), "w", "has 2 bytes of data"),
        (OLD, lambda main: main["operators"][4].update(inputs=["ghost"]), "ghost", "no op makes it"),
        (OLD, lambda main: main["operators"][4].update(op=250), "y", "Op_250 is not an op"),
        (OLD, lambda main: main["operators"][4].update(outputs=["y", "extra"]), "y", "not among the graph's tensors"),
        (LOOP, lambda main: main["operators"][1]["attribute"].update(body_graph="gone"), "y", "does not have"),
        (LOOP, lambda main: main["operators"][1]["attribute"].update(body_graph="main"), "y", "cannot call itself"),
        (LOOP, lambda main: main["operators"][1]["attribute"].update(cond_graph="double"), "y", "must be a bool"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_graph_opens_with_a_finding(graph, change, op, words):
    findings = gt.check(gt.loads(flatbuffer(edited(graph, change))))
    assert any(finding.op == op and finding.severity == "error" and words in finding.message for finding in findings)


def test_a_cut_off_text_keeps_its_whole_parts():
    text = bare(OLD)
    program = gt.loads(text[: text.rindex("inputs")])
    assert "cut off" in program.findings[0].message
    assert gt.run(program, OLD_INPUT).outputs["y"].tolist() == OLD_RESULT


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (flatbuffer(OLD)[:300], "cut off or damaged"),
        (json.dumps(OLD | {"version": {"_major": 2, "_minor": 0}}), "TOSA 2.0, which cannot be opened"),
        (json.dumps({"version": {}, "blocks": []}), "0.50 or older"),
        (json.dumps(OLD | {"regions": []}), "no graph to run"),
        (bare(OLD).replace("_minor: 60,", "_minor: 60 ;"), "line 4, column 16: this is not flatc's JSON"),
        (json.dumps(edited(OLD, lambda main: main["tensors"][1].update(data=[1, 256]))), r"tensors\[1\].data must be"),
        (json.dumps(edited(OLD, lambda main: main["operators"][3].update(inputs=["y"]))), "cycle"),
        (b"ML\xefR\x00", "MLIR bytecode"),
    ],
    ids=["truncated", "version", "0.50", "empty", "syntax", "byte", "cycle", "bytecode"],
)
def test_refusals(content, words):
    with pytest.raises(gt.LoadError, match=words):
        gt.loads(content)


def test_graphs_that_multiply_are_refused(limits):
    limits.expanded_ops = 500

    def level(number):
        settings = {"then_graph": f"g{number + 1}", "else_graph": f"g{number + 1}"}
        branch = operator("COND_IF", "c c", "r", **settings)
        return block([branch], scalars("c r", "BOOL"), "c", "r", f"g{number}" if number else "main")

    with pytest.raises(gt.LoadError, match="expanded_ops"):
        load_json(document("1.0", *map(level, range(40))))


def test_a_loop_that_never_ends_is_stopped(limits):
    limits.loop_turns = 50
    assert "loop_turns" in gt.run(load_json(LOOP), {"x": 0}).findings[0].message


def test_a_table_that_was_written_as_int32_is_pointed_out():
    table = np.arange(-128 * 99, 129 * 99, 99, np.int32).view(np.int16)[:513].tolist()
    tensors = [tensor("x", "INT16"), tensor("y", "INT32")]
    program = load_json(document("0.60", block([operator("TABLE", "x", "y", table=table)], tensors, "x", "y")))
    assert "only the first 257 survive" in messages(gt.check(program), "damaged")[0]
