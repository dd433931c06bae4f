"""The audit from the Findings tab, in JupyterLab."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

PRELUDE = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})
import numpy as np
from tests.audit.zoo import FAULTY, SOUND, half
"""


def findings_tab(view):
    view.get_by_role("tab", name="Findings").click()
    return view.get_by_role("tabpanel", name="Findings")


@pytest.mark.parametrize(
    ("name", "words", "op", "shown"),
    [
        ("exp", "exp overflows", "y", "np.isinf(dbg.trace['y']).any()"),
        ("sum of squares", "reduce_sum overflows", "s", "np.isinf(dbg.trace['s']).any()"),
        ("epsilon stored as 0", "eps is stored as 0", "y", "np.isnan(dbg.trace['y']).any()"),
        ("offset added and taken away", "swallows t", "s", "(dbg.trace['s'] == 4096).all()"),
    ],
)
def test_one_click_loads_a_witness(notebook, name, words, op, shown):
    view = notebook.show(f"{PRELUDE}dbg = gt.debug(half(*FAULTY[{name!r}][0])); dbg")
    findings = findings_tab(view)
    view.get_by_role("button", name="Audit", exact=True).click()
    warning = findings.locator("[data-severity=warning]", has_text=words)
    warning.get_by_role("button", name="Load witness").click()
    expect(view.get_by_role("button", name="Leave witness")).to_be_visible()
    assert notebook.value(f"[dbg.current, bool({shown})]") == [op, True]
    expect(warning).to_be_visible()


def test_the_users_rows_are_audited_and_come_back_after_a_witness(notebook):
    view = notebook.show("dbg = gt.debug(gt.examples.ranker, gt.examples.ranker_candidates); dbg")
    view.press("a")
    warning = view.get_by_role("tabpanel", name="Findings").locator("[data-severity=warning]")
    expect(warning).to_contain_text("1 candidate (bargain_buds)")

    view.get_by_role("button", name="Search for faults").click()
    warning.get_by_role("button", name="Load witness").click()
    leave = view.get_by_role("button", name="Leave witness")
    expect(leave).to_be_visible()
    assert notebook.value("dbg.trace.inputs.rows") == 1
    leave.click()
    expect(leave).to_be_hidden()
    assert notebook.value("dbg.trace.inputs.rows") == 24


def test_a_sound_program_is_said_to_be_so(notebook):
    view = notebook.show(f"{PRELUDE}gt.debug(half(*SOUND['bounded exp']))")
    view.press("a")
    expect(view.get_by_role("tabpanel", name="Findings")).to_contain_text("The search found no fault.")
