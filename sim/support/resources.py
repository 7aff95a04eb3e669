"""Where the shipped designs, example logs and notebooks are, and which version of the simulator this is."""

import hashlib
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_SOURCES = sorted(path for path in _PACKAGE.rglob("*.py") if path.parent != _PACKAGE / "web")
SOURCE_DIGEST = hashlib.sha256("".join(path.read_text("utf-8") for path in _SOURCES).encode()).hexdigest()[:12]


def shipped(folder: str) -> Path:
    """Return ``data`` or ``notebooks``: inside the package when installed, beside it in a checkout."""
    installed = _PACKAGE / "shipped" / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder


def shipped_designs() -> dict[str, Path]:
    return {path.stem: path for path in sorted((shipped("data") / "designs").glob("*.toml"))}
