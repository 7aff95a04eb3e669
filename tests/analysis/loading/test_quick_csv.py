"""The quick way through CSV and the careful one give the same log or the same error."""

import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis.loading.formats import quick_csv
from analysis.loading.formats.text import as_utf8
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


def outcome(path, quick):
    with mock.patch.object(quick_csv, "ENABLED", quick):
        try:
            audit = analysis.check(path)
            log = analysis.load(path, skip_bad_hands=True)
        except analysis.InputError as error:
            return str(error), pd.DataFrame()
    return repr(audit), log


def assert_both_ways_agree(data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "log.csv").write_bytes(data)
        (quick_text, quick_log), (careful_text, careful_log) = outcome(path, True), outcome(path, False)
    assert quick_text == careful_text
    pd.testing.assert_frame_equal(quick_log, careful_log)


@settings(max_examples=2 * settings.default.max_examples)
@given(st.sampled_from(ORIGINALS), EDITS, st.sampled_from(["\n", "\r\n"]))
def test_both_ways_agree(text, edits, ending):
    for where, removed, added in edits:
        at = int(where * len(text))
        text = text[:at] + added + text[at + removed :]
    assert_both_ways_agree(text.replace("\n", ending).encode())


def test_the_quick_way_takes_regular_quotes_and_no_others():
    assert quick_csv.quick_rows(
        as_utf8(pa.py_buffer(b'a,b\n"x ""y""",", z"\n'), "log"), ",", 2, 2
    ).cells.to_pylist() == [{"0": 'x "y"', "1": ", z"}]
    for row in (b'x "y",z', b' "x",z', b'"x"y,z', b'"x\ny",z', b'"x,z'):
        assert quick_csv.quick_rows(as_utf8(pa.py_buffer(b"a,b\n" + row), "log"), ",", 2, 2) is None
