import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphviz_tools as gt
from graphviz_tools.tables import read_inputs
from tests.programs import small_ranker

CLEAN = "id,age,clicks\np,1.5,1200\nq,,0\nr,-0.25,1\n"
NUMBERS = [[1.5, 1200], [np.nan, 0], [-0.25, 1]]
PROGRAM = small_ranker()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "candidates.csv"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_inputs(PROGRAM, path)

    return read


SAVED = {
    "clean": CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": f"{CLEAN}Total,1.25,1201\n",
    "blank column": "id,age,notes,clicks\np,1.5,,1200\nq,,,0\nr,-0.25,,1\n",
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped decimal commas": "id;age;clicks\np;1,5;1.200\nq;;0\nr;-0,25;1\n",
    "quoted decimal commas": 'id,age,clicks\np,"1,5",1200\nq,,0\nr,"-0,25",1\n',
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n,,\n" + CLEAN.replace("q,", "\n,,\n  \nq,") + ",,\n\n",
    "title": "Candidates, 2026\n\n" + CLEAN,
    "padded titles": "Candidates,,\nExported by,the logger,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "index column": ",id,age,clicks\n0,p,1.5,1200\n1,q,,0\n2,r,-0.25,1\n",
    "index with no corner": "age,clicks\np,1.5,1200\nq,,0\nr,-0.25,1\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "NA": CLEAN.replace("q,", "q,NA"),
    "null": CLEAN.replace("q,", "q,null"),
    "words": "id,age,clicks\np,150%,1.2E3\nq,#N/A,FALSE\nr,−0.25,true\n",
    "header again": CLEAN.replace("r,-", "id,age,clicks\nr,-"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, content):
    inputs = read(content)
    np.testing.assert_array_equal(inputs["x"], NUMBERS)
    assert (inputs.ids, inputs.features) == (("p", "q", "r"), {"x": ("age", "clicks")})


@pytest.mark.parametrize(
    "content", ["1.5,1200\n,0\n-0.25,1\n", "0,1\n1.5,1200\n,0\n-0.25,1\n", "p,1.5,1200\nq,,0\nr,-0.25,1\n"]
)
def test_a_table_without_names_loses_no_row(read, content):
    np.testing.assert_array_equal(read(content)["x"], NUMBERS)


def test_ids_stay_as_they_were_typed(read):
    assert read("id,a,b\n007,1,2\n010,3,4\n").ids == ("007", "010")
    assert read("id,a,b\nNA,1,2\nEU,3,4\n").ids == ("NA", "EU")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("id,age,clicks\n", "no rows"),
        ('id,a,b\np,"1,200",2\n', "1,200 could have a decimal mark or a thousands separator"),
        ("id;a;b\np;1,5;2.5\n", "both decimal points"),
        (CLEAN + "s,1\n", "'s,1' has 2 cells"),
        (CLEAN + "s,1,5,2\n", "has 4 cells"),
        (CLEAN + "s,12 kg,2\n", "'12 kg' is not a number"),
        ("0,1\n2,3\n", "could be a header"),
        ("a b\n1 2\n", "spaces"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("p", "é").encode("cp1252"), "not UTF-8"),
        ("id,age,clicks\np,1 s,2\nq,3 s,4\n", "Column age, row 1 .*'1 s' is not a number"),
        (b"PK\x03\x04" + bytes(40), "cannot be read"),
    ],
)
def test_what_is_ambiguous_or_broken_names_the_cause(read, content, cause):
    with pytest.raises(gt.InputError, match=cause):
        read(content)


def test_a_candidate_called_total_is_kept(read):
    assert read(f"{CLEAN}Total,7,7\n").ids == ("p", "q", "r", "Total")


@pytest.mark.parametrize(("header", "kinds"), [("id,a,b", []), ("id,age,clicks", []), ("id,B,A", ["order"])])
def test_columns_in_another_order_than_the_program_names_them_get_a_warning(read, header, kinds):
    assert [finding.kind for finding in gt.run(PROGRAM, read(f"{header}\np,1,2\n")).findings] == kinds


@given(
    st.lists(st.tuples(st.floats(width=32), st.floats(width=32)), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), (";", ".")]),
)
def test_any_numbers_survive_any_convention(read, rows, convention):
    separator, decimal = convention
    rows = [(0.5, 0.0), *rows]
    lines = [
        separator.join([f"c{at}", *(repr(cell).replace(".", decimal) for cell in row)]) for at, row in enumerate(rows)
    ]
    np.testing.assert_array_equal(read("\n".join([separator.join(["id", "a", "b"]), *lines]))["x"], rows)


@given(
    st.sampled_from(list(SAVED.values())),
    st.integers(0, 40),
    st.integers(0, 6),
    st.text('\n\r\t",;|[].-e0a\0 ', max_size=4),
)
def test_a_damaged_table_gives_inputs_or_an_input_error(read, content, start, length, noise):
    with contextlib.suppress(gt.InputError):
        assert read(content[:start] + noise + content[start + length :])["x"].shape[1] == 2


@pytest.mark.parametrize(
    "ids", [(-1, 2, 3), ("1", "2", "x7"), ("1e5", "2", "3"), ("yes", "no", "3"), (str(2**64 - 1), str(2**64 - 2), "3")]
)
def test_ids_that_look_like_numbers_are_kept_as_written(read, ids):
    inputs = read("id,age,clicks\n" + "".join(f"{each},1,2\n" for each in ids))
    assert (inputs.ids, inputs["x"].tolist()) == (ids, [[1, 2]] * 3)


@pytest.mark.parametrize("header", ["id,2025,2026", "no,age,clicks", "id,none,clicks"])
def test_a_header_may_have_names_that_read_as_numbers(read, header):
    inputs = read(f"{header}\n1,3,4\n2,5,6\n")
    assert (inputs.ids, inputs.features["x"]) == ((1, 2), tuple(header.split(",")[1:]))


@pytest.mark.parametrize("row", ["p,#DIV/0!,#DIV/0!", "#7,1"])
def test_a_spoiled_first_row_is_not_dropped(read, row):
    with pytest.raises(gt.InputError, match=r"DIV|#7"):
        read(f"id,age,clicks\n{row}\nq,1,2\nr,3,4\n")


def test_an_open_quote_in_the_last_column_does_not_swallow_rows(read):
    with pytest.raises(gt.InputError, match="before 'q' is never closed"):
        read('age,clicks,id\n1,2,p\n3,4,"q\n5,6,r\n')
