import gc
import weakref

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from tests.programs import doubling_loop, mil

CELLS = 1000


def network(operands):
    """Value i + 1 is the sine of the sum of value i and an earlier one."""
    statements = [
        line
        for index, other in enumerate(operands)
        for line in (
            f"s{index}: fp32[{CELLS}] = add(x=v{index}, y=v{other % (index + 1)})",
            f"v{index + 1}: fp32[{CELLS}] = sin(x=s{index})",
        )
    ]
    return mil(f"v0: fp32[{CELLS}]", *statements, out=f"v{len(operands)}")


def by_hand(operands):
    values = [np.linspace(-1, 1, CELLS, dtype=np.float32)]
    for index, other in enumerate(operands):
        values.append(np.sin(values[index] + values[other % (index + 1)]))
    return values


@given(st.lists(st.integers(0, 30), min_size=1, max_size=25), st.integers(0, 12), st.randoms(use_true_random=False))
def test_dropped_values_come_back_identical(limits, operands, room, random):
    limits.memory_bytes = room * 4 * CELLS
    expected = by_hand(operands)
    trace = gt.run(network(operands), expected[0])
    for index in random.sample(range(len(expected)), len(expected)):
        assert np.array_equal(trace[f"v{index}"], expected[index])


def test_a_long_chain_stays_within_the_budget_going_forward_and_back(limits):
    limits.memory_bytes = 40 * 4 * CELLS
    operands = list(range(600))
    expected = by_hand(operands)
    trace = gt.run(network(operands), expected[0])
    for index in range(600, 0, -7):
        assert np.array_equal(trace[f"v{index}"], expected[index])
        assert sum(value.nbytes for value in trace.execution.memory.held.values()) <= limits.memory_bytes


def test_earlier_turns_of_a_loop_come_back(limits):
    limits.memory_bytes = 2000
    trace = gt.run(doubling_loop(), {"n": 40, "x": np.ones(100)})
    assert len([value for value in trace.execution.memory.held.values() if value.size == 100]) < 10
    assert [trace.at(3 * turn)["twice"][0] for turn in (30, 2, 17)] == [2.0**30, 4, 2.0**17]


def test_a_program_and_its_runs_are_freed_together():
    program = network([0, 1])
    trace = gt.run(program, np.ones(CELLS))
    assert not trace.findings
    held = weakref.ref(program), weakref.ref(trace.value("v1"))
    del program, trace
    gc.collect()
    assert [reference() for reference in held] == [None, None]
