import pickle

import dask.dataframe
import distributed
import numpy as np
import pandas as pd
import pytest

import graphviz_tools as gt
from tests.programs import mil, rows_between, small_ranker

ROWS = 1000
OVERFLOWING = [17, 400, 999]


@pytest.fixture
def log():
    """Small whole numbers, which fp16 holds exactly, and three that it cannot hold at all."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": [f"c{row}" for row in range(ROWS)]})
    table["a"], table["b"] = rng.integers(0, 100, ROWS), rng.integers(0, 4, ROWS)
    table.loc[OVERFLOWING, "a"] = 70_000
    return table


def expected_score(log):
    return np.where(log.a > 65_504, np.inf, 2 * log.a + (log.b > 1))


def centring():
    """Its rows interact: each has the mean of its batch taken off."""
    return mil(
        "x: fp32[?, 1]",
        "mean: fp32[1, 1] = reduce_mean(x=x, axes=[0], keep_dims=True)",
        "y: fp32[?, 1] = sub(x=x, y=mean)",
        out="y",
        attrs=rows_between("x", 1, 16, 1),
    )


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_every_row_is_scored_and_counted_whatever_the_batch(log, form, tmp_path):
    source = log
    if form != "frame":
        source = tmp_path / f"log.{form}"
        getattr(log, f"to_{form}")(source, index=False)
    scan = gt.scan(small_ranker(), source, batch_rows=128)
    assert scan.rows == ROWS
    assert scan.scores["score"].to_dict() == dict(zip(log.id, expected_score(log), strict=True))
    assert scan.summary.loc["big", "fires"] == (log.b > 1).sum()
    assert scan.summary.loc["score", "inf"] == len(OVERFLOWING)
    assert scan.findings[scan.findings.kind == "overflow"].set_index("op")["rows"].to_dict() == {"half": 3}
    assert "1,000 rows" in str(scan)


def test_the_worst_rows_reproduce_their_finding(log):
    worst = gt.scan(small_ranker(), log, batch_rows=128, worst=3).worst
    assert sorted(worst.id) == sorted(log.id[OVERFLOWING])
    assert [(finding.kind, finding.rows) for finding in gt.run(small_ranker(), worst).findings] == [
        ("overflow", (0, 1, 2))
    ]


def test_a_long_csv_file_is_never_held_whole(tmp_path):
    path, done = tmp_path / "log.csv", []
    path.write_text("a,b\n" + "1.25,2.5\n" * 1_000_000)
    scan = gt.scan(small_ranker(), path, audit=False, output=tmp_path / "scores.parquet", progress=done.append)
    assert scan.rows == done[-1] == 1_000_000
    assert np.diff([0, *done]).max() == 50_000
    assert scan.scores.index.equals(pd.RangeIndex(1_000_000))


def test_rows_that_interact_are_run_a_group_at_a_time(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("query,x\nq1,1\nq1,3\nq2,10\nq2,40\nq2,10\nq3,5\n")
    table = gt.scan(centring(), path, group="query", batch_rows=3).scores
    assert table["score"].tolist() == [-1, 1, -10, 20, -10, 0]
    assert table["rank"].tolist() == [2, 1, 2, 1, 2, 1]


def test_rows_that_interact_need_a_group():
    with pytest.raises(gt.InputError, match="group="):
        gt.scan(centring(), pd.DataFrame({"x": np.arange(5.0)}))


def test_a_group_that_is_scattered_over_a_file_is_refused(tmp_path):
    pd.DataFrame({"query": list("aabbca"), "x": 1.0}).to_parquet(tmp_path / "log.parquet")
    with pytest.raises(gt.InputError, match="group a are not together"):
        gt.scan(centring(), tmp_path / "log.parquet", group="query", batch_rows=2)


def test_a_failed_scan_leaves_an_earlier_output_as_it_was(tmp_path):
    (tmp_path / "log.csv").write_text("a,b\n1,2\n3,4\n5,oops\n")
    (tmp_path / "scores.csv").write_text("earlier")
    with pytest.raises(gt.InputError, match="oops"):
        gt.scan(small_ranker(), tmp_path / "log.csv", output=tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_text() == "earlier"


def test_a_program_pickles(log):
    program = pickle.loads(pickle.dumps(small_ranker()))
    assert np.array_equal(gt.run(program, log)["total"].ravel(), expected_score(log))


def test_a_dask_frame_is_scanned_on_a_cluster_of_processes(log):
    groups = pd.DataFrame({"query": [1, 2, 1, 2], "x": [1.0, 10.0, 3.0, 40.0]})
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        scan = gt.scan(small_ranker(), dask.dataframe.from_pandas(log, npartitions=3))
        scores = scan.scores.compute()
        grouped = gt.scan(centring(), dask.dataframe.from_pandas(groups, npartitions=2), group="query")
        assert grouped.scores.compute()["score"].to_dict() == {0: -1, 1: -15, 2: 1, 3: 15}
    assert scores["score"].to_dict() == dict(zip(log.id, expected_score(log), strict=True))
    assert scan.summary.loc["big", "fires"] == (log.b > 1).sum()
    assert set(log.id[OVERFLOWING]) <= set(scan.worst.id)


@pytest.mark.parametrize("output", ["scores.csv", "scores.parquet"])
def test_one_column_has_the_ids_in_every_batch_and_they_come_back_as_written(output, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("id,title,a,b\n007,k,1,2\nNA,l,1,2\n=x,m,1,2\n=x,n,1,2\nTotal,,4,8\n")
    scan = gt.scan(small_ranker(), path, batch_rows=2, output=tmp_path / output)
    assert scan.scores.index.tolist() == ["007", "NA", "=x", "=x"]


def test_ids_that_turn_to_text_are_refused_for_parquet(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("id,a,b\n1,1,2\n2,1,2\nx,1,2\n")
    with pytest.raises(gt.InputError, match=r"\.csv"):
        gt.scan(small_ranker(), path, batch_rows=2)
    scan = gt.scan(small_ranker(), path, batch_rows=2, output=tmp_path / "scores.csv")
    assert scan.scores.index.tolist() == ["1", "2", "x"]


def test_columns_out_of_order_are_a_finding_of_the_scan(log):
    assert "order" in set(gt.scan(small_ranker(), log[["id", "b", "a"]]).findings["kind"])
