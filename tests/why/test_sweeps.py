import numpy as np
import pytest

import graphviz_tools as gt
from tests.programs import mil, small_ranker


def flips(found, label):
    return [(flip.precision, float(flip.at), flip.before, flip.after) for flip in found.flips if flip.label == label]


def test_a_threshold_moves_by_half_a_unit_of_fp16():
    found = gt.sweep(gt.run(small_ranker(), np.zeros((1, 2))), ("x", 1), "big")
    after = [float(np.nextafter(np.float32(edge), np.float32(2))) for edge in (1, 1 + 2**-11)]
    assert flips(found, "big") == [("fp32", after[0], False, True), ("declared", after[1], False, True)]
    assert found.answer == "false → true at 1.0004884, but at 1.0000001 in fp32"


def test_an_overflow_is_a_flip_in_declared_precision_alone():
    found = gt.sweep(gt.run(small_ranker(), np.zeros((3, 2))), "x[0]", "double", between=(0, 50_000))
    assert flips(found, "double") == [("declared", 65520 / 2, 65504, np.inf)]
    assert np.array_equal(found.curves["fp32"].values, 2 * found.curves["fp32"].x)


def test_the_nearest_change_that_lifts_the_rank():
    trace = gt.run(small_ranker(), np.array([[1, 0], [2, 0], [3, 0]]), precision="fp32")
    found = gt.sweep(trace, ("x", 0), row=0, between=(0, 4))
    assert flips(found, "rank") == [("fp32", 2, 3, 2), ("fp32", 3, 2, 1)]
    assert found.answer == "x[:, 0] up to 2 lifts the rank from 3 to 2"
    assert "lifts" not in gt.sweep(trace, ("x", 0), row=2).answer


def test_candidates_that_affect_each_other_are_swept_one_run_at_a_time():
    program = mil(
        "x: fp32[3, 1]",
        "mean: fp32[1, 1] = reduce_mean(x=x, axes=[0], keep_dims=True)",
        "sub_score_above: bool[3, 1] = greater(x=x, y=mean)",
        out="sub_score_above",
    )
    [flip] = gt.sweep(gt.run(program, np.array([[0], [2], [4]])), "x", between=(0, 8), points=9).flips
    assert flip.at == pytest.approx(3, abs=1e-6)


def test_whole_numbers_flip_at_whole_numbers():
    program = mil("x: int32[?]", "out: bool[?] = equal(x=x, y=1000)", out="out")
    found = gt.sweep(gt.run(program, {"x": [1, 2]}), "x")
    assert flips(found, "out") == [("declared", 1000, False, True), ("declared", 1001, True, False)]


def test_a_constant_can_be_swept():
    trace = gt.run(small_ranker(), np.array([[1, 0], [0, 2]]), precision="fp32")
    assert flips(gt.sweep(trace, "two", between=(0.5, 3), points=6), "rank") == [("fp32", 1, 2, 1)]


def test_a_jump_of_a_number_is_a_flip_and_a_slope_is_none(shop):
    found = gt.sweep(shop, "reviews", "quality", row="bargain_buds")
    [(precision, at, _, after)] = flips(found, "quality")
    assert (precision, after) == ("declared", 5)
    assert at == pytest.approx(65520 / 3.4, abs=16)
    assert gt.sweep(shop, "price", row="wired_basic").answer == "Nothing flips between 7 and 899"


def test_with_very_many_flips_the_nearest_are_kept():
    x = np.stack([np.arange(400), np.zeros(400)], axis=1)
    found = gt.sweep(gt.run(small_ranker(), x, precision="fp32"), ("x", 0), row=200)
    assert not found.complete
    assert {199, 201} <= {at for _, at, _, _ in flips(found, "rank")}
    assert "Narrow between=" in str(found)


def test_the_figure_has_both_precisions_and_the_rank(shop):
    values, ranks = gt.plot.sweep(gt.sweep(shop, "stock", row="sold_out_star")).axes
    assert [line.get_label() for line in values.lines] == ["declared", "fp32", "now, 0"]
    assert set(ranks.lines[0].get_ydata()) == {22, 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feature": "prize"}, "Did you mean 'price'"),
        ({"feature": "features"}, "which of its cells"),
        ({"feature": "price", "between": (3, 1)}, "the lower first"),
        ({"feature": "price", "between": "wide"}, "pair of finite numbers"),
        ({"feature": "price", "points": 1}, "from 2"),
    ],
)
def test_bad_arguments_say_what_to_do(shop, arguments, message):
    with pytest.raises(gt.InputError, match=message):
        gt.sweep(shop, **arguments)
