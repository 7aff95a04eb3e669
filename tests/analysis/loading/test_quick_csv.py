"""The two quick ways through CSV and the careful one give the same log or the same error."""

import tempfile
from contextlib import contextmanager, nullcontext
from itertools import pairwise
from pathlib import Path
from unittest import mock

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import sim
from analysis import aside
from analysis.loading.formats import coded_csv, quick_csv
from analysis.loading.formats.text import as_utf8
from analysis.scoring.target_the_two import walk
from tests.helpers import CLEAN, FAULTS, SAMPLES, WORKED

ORIGINALS = [
    CLEAN.read_text(),
    "\n".join(WORKED.read_text().splitlines()[:12]) + "\n",
    "".join(f'"{line}"\n' for line in CLEAN.read_text().replace(",", '","').splitlines()),
    "Title\n\n" + CLEAN.read_text().replace(",", ";").replace("red", "più"),
    (FAULTS / "header-reordered.csv").read_text(),
    (FAULTS / "thousands.csv").read_text(),
    (FAULTS / "psychopy-mouse" / "p01.csv").read_text(),
    "".join(
        line + "\n" for line in (SAMPLES / "forms" / "140409_1950.xls").read_text().splitlines() if "contracts" in line
    ),
]
PIECES = st.sampled_from(
    [
        '"',
        '""',
        ' "',
        '" ',
        ",",
        ";",
        "\t",
        "\n",
        "\n\n",
        "\r",
        "\r\n",
        " ",
        "\ufeff",
        "\x1a",
        "é",
        "'",
        "\\",
        "x",
        "\x0b",
        "\u2028",
    ]
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2), PIECES), max_size=3)


@contextmanager
def as_if_very_large():
    with (
        mock.patch.object(quick_csv, "CODED_FROM_BYTES", 0),
        mock.patch.object(coded_csv, "PART_BYTES", 200),
        mock.patch.object(walk, "COMPILED_FROM_ROWS", 0),
        mock.patch.object(aside, "WORTH_THREADS", 0),
    ):
        yield


def outcome(path, way):
    with way:
        try:
            audit = analysis.check(path)
            log = analysis.load(path, skip_bad_hands=True)
        except analysis.InputError as error:
            return str(error), pd.DataFrame()
    return repr(audit), log


def assert_all_ways_agree(data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "log.csv").write_bytes(data)
        careful_text, careful_log = outcome(path, mock.patch.object(quick_csv, "ENABLED", False))
        for quick_text, quick_log in (outcome(path, nullcontext()), outcome(path, as_if_very_large())):
            assert quick_text == careful_text
            pd.testing.assert_frame_equal(quick_log, careful_log)


@settings(max_examples=2 * settings.default.max_examples)
@given(st.sampled_from(ORIGINALS), EDITS, st.sampled_from(["\n", "\r\n"]))
def test_all_ways_agree(text, edits, ending):
    for where, removed, added in edits:
        at = int(where * len(text))
        text = text[:at] + added + text[at + removed :]
    assert_all_ways_agree(text.replace("\n", ending).encode())


def test_the_quick_way_takes_regular_quotes_and_no_others():
    assert quick_csv.quick_rows(
        as_utf8(pa.py_buffer(b'a,b\n"x ""y""",", z"\n'), "log"), ",", 2, 2
    ).cells.to_pylist() == [{"0": 'x "y"', "1": ", z"}]
    for row in (b'x "y",z', b' "x",z', b'"x"y,z', b'"x\ny",z', b'"x,z'):
        assert quick_csv.quick_rows(as_utf8(pa.py_buffer(b"a,b\n" + row), "log"), ",", 2, 2) is None


def coded(text, width, separator=","):
    columns = coded_csv.coded_cells(pa.py_buffer(text.encode()), separator, width)
    return columns and [list(row) for row in zip(*(column.to_pylist() for column in columns))]


# Cells that differ only in length, or only before, at or after the edge of a word of eight bytes.
ALIKE = st.builds(
    "{}{}{}".format, *[st.sampled_from(["", "a", "\0", "-", "\x0b", "é", "aaaaaaa", "aaaaaaaa", "baaaaaaa"])] * 3
)


@settings(max_examples=5 * settings.default.max_examples)
@given(st.data(), st.integers(2, 5), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]), st.integers(1, 400))
def test_codes_spell_the_cells_that_were_written(data, width, separator, ending, part_bytes):
    rows = data.draw(st.lists(st.lists(ALIKE, min_size=width, max_size=width), min_size=1, max_size=20))
    for above, row in pairwise(rows):
        repeated = data.draw(st.integers(0, width))
        row[:repeated] = above[:repeated]
    text = ending.join(map(separator.join, rows)) + data.draw(st.sampled_from(["", ending]))
    with mock.patch.object(coded_csv, "PART_BYTES", part_bytes):
        assert coded(text, width, separator) == rows


def test_cells_that_share_a_slot_keep_their_own_codes():
    """So many that slots are shared, and alike in all but their first word or their column."""
    rows = [[f"{at:08d}-the same end", f"{at // 2:08d}-the same end"] for at in range(100_000)]
    assert coded("\n".join(map(",".join, rows)), 2) == rows


@pytest.mark.parametrize(
    "text",
    [
        "a,b\na\na,b",
        "a,b\na,b,c\n",
        "a,b\n\na,b",
        "a,b,c\nd\n",
        "a,b\r" * 20,
        pytest.param("a," + "b" * 1_000_001, id="too long a cell"),
        pytest.param("".join(f"{at},{at}\n" for at in range(140_000)), id="too many different cells"),
    ],
)
def test_other_text_is_left_to_the_other_readers(text):
    assert coded(text, 2) is None


@pytest.mark.parametrize("design", ["luiss", "transfer", "patterns"])
def test_a_very_large_log_gets_the_same_scores(design, tmp_path):
    log = sim.simulate(design, 2).assign(age=31, note="a b", weight="007")
    path = tmp_path / "log.csv"
    log.iloc[:-1].to_csv(path, index=False)  # the last hand is unfinished
    usual = analysis.hands(path), analysis.actions(path)
    with (
        as_if_very_large(),
        mock.patch.object(coded_csv, "PART_BYTES", 5000),
        mock.patch.object(quick_csv, "_by_arrow", None),
    ):
        pd.testing.assert_frame_equal(analysis.hands(path), usual[0])
        pd.testing.assert_frame_equal(analysis.actions(path), usual[1])
