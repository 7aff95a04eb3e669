"""The examples of docs/how-to/extend-the-toolkit.md. They register things, so they run in a process of their own."""

import re
import subprocess
import sys

from analysis.comparing.messages import Caveat, Exclusion, Reason
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.messages import FaultKind, worded
from analysis.planning.messages import PlanningCaveat
from analysis.scoring.messages import ReplayNotice, RuleFault
from analysis.stats.basics.notes import Note
from tests.helpers import ROOT

PAGE = (ROOT / "docs" / "how-to" / "extend-the-toolkit.md").read_text("utf-8")


def test_the_examples_run(tmp_path):
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert len(examples) == 4
    assert all("assert " in example for example in examples)
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r})\nfor code in {examples!r}: exec(code, {{}})"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "".join(re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL))


def test_the_map_has_every_folder():
    folders = {path.parent.name for package in ("sim", "analysis") for path in (ROOT / package).glob("*/__init__.py")}
    assert {folder for folder in folders if f"{folder}/" not in PAGE} == set()


def test_every_message_can_be_worded():
    """Most are rare, and a slip in one would show only then."""
    kinds = (
        Caveat,
        Exclusion,
        Reason,
        Contradiction,
        Notice,
        Outcome,
        PlanningCaveat,
        ReplayNotice,
        RuleFault,
        Note,
    )
    for member in (member for kind in kinds for member in kind):
        for template in member.value if isinstance(member, FaultKind) else [member.value]:
            fields = re.findall(r"\{(?!option|public|private)(\w+)(?::([^{}]*))?\}", template)
            facts = {name: 2 if spec in (",", "g", ".1f", ".2f", ".2g", ".3g") else ["a", "b"] for name, spec in fields}
            if member is Caveat.LITTLE_PLAY:
                facts["mend"] = "--exclude a"
            assert not re.search(r"\{\w+[:}]", worded(template, facts))
