"""pyarrow and the careful reader give the same log or the same error."""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import analysis
from analysis.loading.formats import delimited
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
        careful_text, careful_log = outcome(path, mock.patch.object(delimited, "tidy_rows", return_value=None))
        quick_text, quick_log = outcome(path, nullcontext())
        assert quick_text == careful_text
        pd.testing.assert_frame_equal(quick_log, careful_log)


@given(st.sampled_from(ORIGINALS), EDITS, st.sampled_from(["\n", "\r\n"]))
def test_all_ways_agree(text, edits, ending):
    for where, removed, added in edits:
        at = int(where * len(text))
        text = text[:at] + added + text[at + removed :]
    assert_all_ways_agree(text.replace("\n", ending).encode())


def test_pyarrow_gets_regular_quotes_and_no_others():
    assert delimited.tidy_rows(b'a,b\n"x ""y""",", z"\n', ",", 2, 2).cells.to_pylist() == [{"0": 'x "y"', "1": ", z"}]
    for row in (b'x "y",z', b' "x",z', b'"x"y,z', b'"x\ny",z', b'"x,z'):
        assert delimited.tidy_rows(b"a,b\n" + row, ",", 2, 2) is None
