"""Where the shipped designs, example logs and notebooks are."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """Return ``data`` or ``notebooks``: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "shipped" / folder
    return installed if installed.is_dir() else package.parent / folder


def shipped_designs() -> dict[str, Path]:
    return {path.stem: path for path in sorted((shipped("data") / "designs").glob("*.toml"))}
