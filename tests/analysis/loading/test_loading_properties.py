import io
import tempfile
import unicodedata
from functools import cache
from pathlib import Path

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import sim
from analysis.report.paper import write_excel
from sim.support.text_type import TEXT
from sim.support.writing import escape, unescape, write_table
from sim.target_the_two.game.rules import ACTIONS, STANDARD
from tests import naive
from tests.helpers import SAMPLES, WORKED

AWKWARD = [
    "007",
    "=1+1",
    "'=x",
    "<b>",
    "a_b%",
    "$x$",
    "NA",
    "None",
    "-1",
    "a,b",
    'say "x"',
    "Forlì",
    "1e5",
    "#4",
    "Total",
    "a;b",
    "true",
    "@x",
    "{",
    "participant",
]
LABELS = st.sampled_from(AWKWARD) | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6).map(
    lambda text: unicodedata.normalize("NFC", text)
)


@st.composite
def logs(draw):
    groups, rows = draw(st.lists(LABELS, min_size=1, max_size=2, unique_by=str.casefold)), []
    for participant in draw(st.lists(LABELS, min_size=1, max_size=3, unique=True)):
        group = draw(st.sampled_from(groups))
        for hand in sorted(draw(st.sets(st.integers(0, 50), min_size=1, max_size=3))):
            deal, actions = (
                draw(st.sampled_from(STANDARD.deals)),
                draw(st.lists(st.sampled_from(ACTIONS), min_size=1, max_size=8)),
            )
            for step, (action, (place, allowed, *_)) in enumerate(
                zip(actions, naive.target_the_two(deal, actions)[0]), 1
            ):
                rows.append(
                    (participant, group, hand, deal, step, place, action, allowed, draw(st.integers(100, 99_999)) / 2)
                )
    return pd.DataFrame(
        rows, columns=["participant", "group", "hand", "deal", "step", "position", "action", "legal", "rt_ms"]
    )


def foreign_text(separator, encoding, ending, decimal="."):
    def write(log, path):
        text = log.map(lambda cell: escape(cell) if isinstance(cell, str) else cell).to_csv(
            index=False, sep=separator, lineterminator=ending, decimal=decimal
        )
        path.write_bytes(text.encode(encoding))

    return write


WRITERS = {
    "ours.csv": write_table,
    "ours.parquet": write_table,
    "log.tsv": foreign_text("\t", "utf-16", "\r\n"),
    "semicolons.csv": foreign_text(";", "utf-8-sig", "\r", ","),
    "log.xlsx": lambda log, path: write_excel({"log": log}, path),
    "log.json": lambda log, path: log.to_json(path, orient="records", indent=1),
    "log.jsonl": lambda log, path: log.to_json(path, orient="records", lines=True),
}


@settings(max_examples=3 * settings.default.max_examples)
@given(logs(), st.sampled_from(list(WRITERS)))
def test_any_log_in_any_form_reads_back_equal(log, name):
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](log, path := Path(folder) / name)
        pd.testing.assert_frame_equal(
            analysis.load(path), log.astype({name: TEXT for name in log if log[name].dtype == object})
        )


@given(st.text(alphabet="'=+-@\t1a.", max_size=5))
def test_escaping_is_reversible_and_leaves_no_formula(text):
    assert unescape(escape(text)) == text
    assert not escape(text).startswith(("=", "+", "@", "\t"))


@cache
def originals():
    files = [
        WORKED,
        SAMPLES / "study-schema-1.db",
        *sorted(path for path in (SAMPLES / "forms").rglob("*") if path.is_file())[:6],
    ]
    excel, log = io.BytesIO(), analysis.load(WORKED)
    log.to_excel(excel, index=False, engine="openpyxl")
    patterns = sim.simulate("patterns", 2).to_csv(index=False).encode()
    return [
        *(path.read_bytes() for path in files),
        (SAMPLES / "forms" / "unicode-text.txt").read_bytes(),
        excel.getvalue(),
        log.to_parquet(),
        patterns,
    ]


DAMAGE = st.tuples(
    st.floats(0, 1),
    st.integers(0, 40) | st.just(10**6),
    st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"\t", b"[", b"9" * 30, b"-"]),
)


@settings(max_examples=6 * settings.default.max_examples)
@given(st.integers(0, 11), st.lists(DAMAGE, min_size=1, max_size=3), st.booleans())
def test_damaged_bytes_give_our_own_error(which, damage, skip):
    data = originals()[which]
    for where, removed, added in damage:
        at = int(where * len(data))
        data = data[:at] + added + data[at + removed :]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "damaged").write_bytes(data)
        try:
            outcome = analysis.hands(analysis.load(path, skip_bad_hands=skip))
        except analysis.InputError as error:
            outcome = str(error)
        assert str(path) in outcome if isinstance(outcome, str) else outcome["moves"].notna().all()
