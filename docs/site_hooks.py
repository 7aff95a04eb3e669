"""What MkDocs needs to show the pages as GitHub does, and the notebooks as pages."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter


def on_config(config: MkDocsConfig) -> None:
    notebooks = sorted(Path(config.docs_dir, "notebooks").glob("*.ipynb"))
    config.nav.append({"Notebooks": [f"notebooks/{path.stem}.md" for path in notebooks]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path in sorted(Path(config.docs_dir, "notebooks").glob("*.ipynb")):
        text, resources = MarkdownExporter().from_filename(str(path), {"output_files_dir": path.stem})
        files.append(File.generated(config, f"notebooks/{path.stem}.md", content=text))
        for name, picture in resources["outputs"].items():
            files.append(File.generated(config, f"notebooks/{name}", content=picture))


def on_page_markdown(markdown: str, **_: object) -> str:
    lines = []
    for line in markdown.replace(".ipynb)", ".md)").split("\n"):
        # In a table, GitHub needs a backslash before a | in code. MkDocs would print that backslash.
        if line.startswith("|"):
            line = re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), line)
        lines.append(line)
    return "\n".join(lines)
