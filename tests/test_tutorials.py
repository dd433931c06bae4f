import re

import nbformat
import pytest

from tools.save_tutorials import TUTORIALS, executed, outputs

each_tutorial = pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)


@each_tutorial
def test_a_tutorial_runs_with_no_warning_and_no_raw_repr(path):
    shown = outputs(executed(path))
    assert shown
    assert [output.text for output in shown if output.get("name") == "stderr"] == []
    texts = [output.data["text/plain"] for output in shown if output.get("data", {}).keys() == {"text/plain"}]
    assert [text for text in texts if re.search(r" at 0x[0-9a-f]+>", text)] == []


@each_tutorial
def test_a_tutorial_is_saved_with_a_picture(path):
    kinds = {kind for output in outputs(nbformat.read(path, as_version=4)) for kind in output.get("data", ())}
    assert kinds & {"image/png", "image/svg+xml"}
