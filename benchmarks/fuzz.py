"""Damage files of every format at random. Each must load or give our own error, and all ways through CSV must agree.

python -m benchmarks.fuzz [CASES [SEED]]
"""

import io
import random
import sys
import tempfile
import traceback
import zipfile
from pathlib import Path

import pandas as pd
import pyreadstat

import analysis
import sim
from benchmarks.measuring import finish, hold, sized
from tests.analysis.loading.test_tidy_csv import assert_all_ways_agree
from tests.helpers import CLEAN, SAMPLES, WORKED

PIECES = [
    *(mark.encode() for mark in '",;\t\n\r []{}-.:#=\\'),
    *(
        b'""',
        b"\n\n",
        b"NA",
        b"#REF!",
        b"999",
        b"-99",
        b"1,400",
        b"1.0",
        b"9" * 30,
        b"1e999",
        b"\xef\xbb\xbf",
        b"\xe9",
        b"\0",
    ),
    *(b"participant", b"hand", b"moves", b"Period", b"null", b"1:05", b" ms", b"\xd9\xa3", b"\xc2\xb2"),
]


def originals(folder):
    log, counts = analysis.load(WORKED), pd.read_csv(CLEAN)
    wide = (
        counts.pivot(index=["participant", "group"], columns="hand", values="moves").add_prefix("moves_").reset_index()
    )
    pyreadstat.write_sav(wide, str(folder / "wide.sav"))
    pyreadstat.write_dta(counts, str(folder / "counts.dta"))
    log.to_parquet(folder / "log.parquet")
    wide.to_csv(folder / "wide.csv", index=False)
    sim.save(sim.simulate("patterns", 2), folder / "patterns.csv")
    samples = [path for name in ("forms", "faults") for path in sorted((SAMPLES / name).rglob("*.*"))]
    samples = [path for path in samples if path.parent.name in ("forms", "faults") or path.stem in ("p01", "007_ttt")]
    written = sorted(filter(Path.is_file, folder.iterdir()))  # sim.save also makes a folder of checksums
    return [path.read_bytes() for path in [WORKED, SAMPLES / "study-schema-1.db", *samples, *written]]


def damaged(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.8:  # within a part, or the checksum would catch it
        with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
            for name in source.namelist():
                target.writestr(name, damaged(source.read(name), rng) if "sheet1" in name else source.read(name))
        return copy.getvalue()
    for _ in range(rng.randint(1, 4)):
        at, lines = rng.randrange(len(data) + 1), data.split(b"\n")
        if rng.random() < 0.25:
            lines.insert(
                rng.randrange(len(lines)),
                lines.pop(0) if rng.random() < 0.1 else rng.choice(lines[:1] * len(lines) + lines),
            )
            data = b"\n".join(lines)
        else:
            added = rng.choice(PIECES) if rng.random() < 0.8 else rng.randbytes(rng.randint(0, 3))
            data = data[:at] + added + data[at + rng.choice([0, 0, 1, 2, 3, len(added), 40, 10**6]) :]
    return data


if __name__ == "__main__":
    cases, seed = [*map(int, sys.argv[1:]), *[sized(5000, 20), 1][len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as temporary:
        files, failures = originals(Path(temporary)), {}
    for case in range(cases):
        rng = random.Random(f"{seed} {case}")
        data = damaged(rng.choice(files), rng)
        try:
            assert_all_ways_agree(data)  # which lets no error but ours pass
        except Exception as error:
            place = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ][-1]
            failures.setdefault((Path(place.filename).name, place.lineno), f"case {case}: {error!r:.300}")
    for place, failure in failures.items():
        print(place, failure)
    hold(f"kinds of failure in {cases:,} damaged files", len(failures), at_most=0)
    finish()
