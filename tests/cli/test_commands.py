import io
import json
import subprocess
import sys

import nbformat
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphviz_tools.cli import lab, main
from tests.programs import mil, small_ranker


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ranker.mil").write_text(small_ranker().text.content)
    (tmp_path / "broken.mil").write_text(mil("x: fp32[?, 2]", "y: fp32[?, 2] = mystery(x=x)", out="y").text.content)
    (tmp_path / "rows.csv").write_text("id,a,b\np,1,2\n=1+1,3,0\n")
    (tmp_path / "huge.csv").write_text("id,a,b\np,40000,2\nq,3,0\n")
    return tmp_path


@pytest.fixture
def cli(capsys):
    def cli(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return cli


def test_run_prints_csv_in_which_an_id_stays_text(cli):
    assert cli("run ranker.mil --inputs rows.csv") == (
        0,
        "id,double,big,score,rank\np,2.0,True,3.0,2\n'=1+1,6.0,False,6.0,1\n",
        "",
    )


@pytest.mark.parametrize(
    ("name", "read"),
    [("s.csv", pd.read_csv), ("s.parquet", pd.read_parquet), ("s.npz", lambda name: dict(np.load(name)))],
)
def test_run_writes_each_format(cli, name, read):
    assert cli(f"run ranker.mil -i rows.csv -o {name}")[:2] == (0, "")
    assert list(read(name)) == ["id", "double", "big", "score", "rank"]
    assert read(name)["score"].tolist() == [3, 6]


def test_run_keeps_findings_out_of_the_table(cli):
    status, out, err = cli("run ranker.mil -i huge.csv")
    assert (status, pd.read_csv(io.StringIO(out))["score"].tolist()) == (0, [np.inf, 6])
    assert "warning (overflow)" in err
    assert cli("run ranker.mil -i huge.csv --precision fp32")[1].splitlines()[1] == "p,80000.0,True,80001.0,1"


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("check ranker.mil", 0, "No findings"),
        ("check broken.mil", 1, "error (unsupported) at y"),
        ("run broken.mil -i rows.csv", 1, "y[0]"),
        ("audit ranker.mil -i rows.csv", 0, "No findings"),
        ("audit ranker.mil -i huge.csv", 1, "warning (overflow)"),
        ("audit ranker.mil --range x=40000:50000", 1, "warning (overflow)"),
        ("audit broken.mil", 1, "unsupported"),
        ("compare ranker.mil -i rows.csv", 0, "total"),
        ("compare ranker.mil ranker.mil -i huge.csv", 0, "total"),
        ("compare ranker.mil -i huge.csv", 1, "double"),
    ],
)
def test_the_exit_status_gates_a_model(cli, line, status, said):
    result = cli(line)
    assert result[0] == status
    assert said in result[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("check absent.mil", "no file or folder"),
        ("check rows.csv", "not in a format"),
        ("check ranker.mil --function other", "other"),
        ("run ranker.mil", "x: fp32[?, 2]"),
        ("run ranker.mil -i ranker.mil", "ranker.mil"),
        ("run ranker.mil -i rows.csv -o rows.csv", "would overwrite"),
        ("run ranker.mil -i rows.csv -o absent/s.csv", "cannot be written"),
        ("audit ranker.mil --range nope=0:1", "nope"),
        ("compare ranker.mil absent.npz", "absent.npz"),
        ("export ranker.mil graph.bmp", ".svg"),
        ("lab ranker.mil -i absent.csv", "absent.csv"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, line, cause):
    status, out, err = cli(line)
    assert (status, out) == (2, "")
    assert cause in err


def test_findings_and_comparisons_come_as_strict_json(cli):
    def document(line):
        return json.loads(cli(line)[1], parse_constant=pytest.fail)

    checked = document("check broken.mil --json")
    assert (checked["version"], checked["findings"][0]["op"], checked["findings"][0]["affects"]) == (1, "y", ["y"])
    assert document("compare ranker.mil -i huge.csv --json")["first"] == "sub_score_double_cast_fp16"
    witness = document("audit ranker.mil --range x=40000:50000 --json")["findings"][0]["witness"]
    assert np.array(witness["x"], float)[:, 0].max() >= 40_000


def test_compare_takes_dumped_values(cli):
    np.savez("right.npz", total=[[3.0], [6.0]])
    np.savez("renamed.npz", out=[[3.0], [7.0]])
    assert cli("compare ranker.mil right.npz -i rows.csv")[0] == 0
    assert cli("compare ranker.mil renamed.npz -i rows.csv --pair total=out")[0] == 1
    assert cli("compare ranker.mil renamed.npz -i rows.csv")[0] == 2


def test_export_writes_by_suffix(cli, files):
    for name in ("g.graphml", "g.svg", "r.profile", "r.html"):
        assert cli(f"export ranker.mil {name} -i rows.csv")[0] == 0
    assert nx.read_graphml("g.graphml").nodes["total"]["op"] == "cast"
    assert "<svg" in (files / "g.svg").read_text(encoding="utf-8")
    assert "function double" in (files / "r.profile").read_text(encoding="utf-8")
    assert (files / "r.html").read_text(encoding="utf-8").startswith("<!doctype html>")


def test_a_terminal_gets_no_control_characters(cli):
    assert "\\x1b[2J" in cli("check \x1b[2J.mil")[2]


def test_lab_writes_a_notebook_that_runs_and_overwrites_nothing(cli, files, monkeypatch):
    started = []
    monkeypatch.setattr(lab, "start_jupyter", lambda notebook, extra: started.append((notebook.name, extra)) or 0)
    odd = files / "it's\"];<b>.mil" if sys.platform != "win32" else files / "it's].mil"
    odd.write_text(small_ranker().text.content)
    for _ in range(2):
        assert main(["lab", str(odd), "-i", "rows.csv", "--port=9000"]) == 0
    assert len({name for name, _ in started}) == 2
    assert started[0][1] == ["--port=9000"]
    names = {}
    for cell in nbformat.read(started[0][0], 4).cells[1:]:
        exec(cell.source, names)
    assert names["dbg"].trace.inputs.ids == ("p", "=1+1")


def test_tutorials_that_were_changed_stay(files):
    first = lab.copy_tutorials(files)
    assert first.name.startswith("01_")
    first.write_text("mine")
    assert lab.copy_tutorials(files).read_text() == "mine"


def test_the_program_starts_and_lists_its_commands():
    text = subprocess.run([sys.executable, "-m", "graphviz_tools", "-h"], capture_output=True, text=True, check=True)
    assert all(f"\n    {name} " in text.stdout for name in ("lab", "run", "check", "audit", "compare", "export"))


def test_compare_fails_when_neither_run_can_compute_the_result(cli, files):
    program = mil("x: fp32[?, 2]", "h: fp32[?, 2] = abs(x=x)", "y: fp32[?, 2] = mystery(x=h)", out="y")
    (files / "half.mil").write_text(program.text.content)
    status, _, errors = cli("compare half.mil")
    assert status == 1
    assert "y could not be computed" in errors
