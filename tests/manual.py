"""Run the manual's examples. `python -m tests.manual [PART OF A NAME]` renews their outputs, and the reference.

A block of Python always runs. A block of commands runs if a block of text follows it, which holds the output.
"""

import io
import re
import shlex
import shutil
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib

from tests.helpers import ROOT, ttt
from tests.reference import GENERATED

ALL_PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [page for page in ALL_PAGES if "```text" in page.read_text("utf-8") and "extend" not in page.name]
EXAMPLE = re.compile(r"```(python|sh)\n((?:(?!```).)*)```\n(?:\n```text\n((?:(?!```).)*)```\n)?", re.DOTALL)
FILE = re.compile(r"```toml\n# (\S+\.toml)\n(.*?)```", re.DOTALL)


def output_of(language, code, names, folder):
    if language == "python":
        with chdir(folder), redirect_stdout(printed := io.StringIO()):
            exec(code, names)
        return printed.getvalue()
    lines = code.replace("\\\n", " ").replace("make demo", "ttt demo").splitlines()
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("ttt ")]
    return "".join(ttt(*words[1:], status=None, folder=folder, with_progress=False) for words in commands)


def renewed(page, folder):
    """The page with fresh outputs. Its examples run in order, in a folder like the one that `ttt init` makes."""
    shutil.copytree(ROOT / "data", folder / "data")
    text, names = page.read_text("utf-8"), {}
    for name, content in FILE.findall(text):
        (folder / name).write_text(content, "utf-8")

    def run(found):
        language, code, shown = found.groups()
        if shown is None:
            if language == "python":
                output_of(language, code, names, folder)
            return found[0]
        lines = [line.rstrip() for line in output_of(language, code, names, folder).strip("\n").splitlines()]
        return "```{}\n{}```\n\n```text\n{}\n```\n".format(language, code, "\n".join(lines))

    return EXAMPLE.sub(run, text)


if __name__ == "__main__":
    matplotlib.use("Agg")
    for name, make in GENERATED.items():
        (ROOT / "docs" / "reference" / name).write_text(make(), "utf-8")
    for page in (page for page in PAGES if any(part in page.name for part in sys.argv[1:] or [""])):
        with TemporaryDirectory() as folder:
            page.write_text(renewed(page, Path(folder)), "utf-8")
