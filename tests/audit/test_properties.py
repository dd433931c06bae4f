"""Random programs, against the same arithmetic in plain NumPy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from tests.audit.zoo import half, reproduces, serious

UNARY = {"exp": np.exp, "sqrt": np.sqrt, "square": np.square, "tanh": np.tanh, "abs": np.abs}
BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "real_div": np.divide}
NUMBERS = [0.0, 2.0**-13, 0.5, 1.0, -1.0, 12.0, -20.0, 300.0, 4096.0, 60000.0]


@st.composite
def chains(draw):
    """Steps of (result, op, operands). Each reads the one before, so that all reach the output."""
    names, steps = ["c", "b", "a"], []
    for index in range(draw(st.integers(1, 5))):
        op = draw(st.sampled_from([*UNARY, *BINARY]))
        others = [draw(st.sampled_from(names) | st.sampled_from(NUMBERS[1:]))] if op in BINARY else []
        steps.append((f"v{index}", op, draw(st.permutations([names[-1], *others]))))
        names.append(f"v{index}")
    return steps


def program_of(steps):
    def arguments(operands):
        return ", ".join(
            f"{key}={each if isinstance(each, str) else f'h({each})'}"
            for key, each in zip("xy", operands, strict=False)
        )

    return half(*(f"{name} = {op}({arguments(operands)})" for name, op, operands in steps))


def births(steps, rows):
    """The ops that make a NaN or an inf from operands that have none, and the output."""
    with np.errstate(all="ignore"):
        values, born = dict(zip("abc", np.float16(rows).T, strict=True)), set()
        for name, op, operands in steps:
            args = np.broadcast_arrays(*(np.float32(values.get(each, each)) for each in operands))
            values[name] = np.float16((UNARY | BINARY)[op](*args))
            for kind, is_so in (("nan", np.isnan), ("overflow", np.isinf)):
                # inf / 0 is a pole whatever its numerator.
                is_new = ~is_so(args).any(axis=0) | ((op == "real_div") & (args[-1] == 0))
                born |= {(kind, name)} if (is_so(values[name]) & is_new).any() else set()
    return born, values[steps[-1][0]]


@given(chains(), st.lists(st.tuples(*[st.sampled_from(NUMBERS)] * 3), min_size=1, max_size=20))
def test_a_spoiled_output_is_blamed_on_an_op_that_gave_birth(steps, rows):
    born, output = births(steps, rows)
    blamed = {each for each in serious(gt.audit(program_of(steps), np.array(rows))) if each[0] in ("nan", "overflow")}
    assert blamed <= born
    assert blamed or np.isfinite(output).all()


@given(chains(), st.sampled_from([None, (0, 1), (-20, 20), (1, 5000)]))
def test_every_witness_is_in_range_and_reproduces_its_finding(steps, bounds):
    program, (low, high) = program_of(steps), bounds or (-np.inf, np.inf)
    for finding in gt.audit(program, ranges=bounds and {"x": bounds}):
        if finding.witness is not None:
            assert reproduces(program, finding), finding
            assert not ((finding.witness["x"] < low) | (finding.witness["x"] > high)).any()
