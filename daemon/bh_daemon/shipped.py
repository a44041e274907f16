"""The skill, the guides and the site notes that come with bh."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package. A checkout has them at its top, where people browse them.
FOLDER = _PACKAGE / "manual" if (_PACKAGE / "manual").is_dir() else _PACKAGE.parent.parent


def guides() -> dict[str, Path]:
    return {path.stem: path for path in sorted((FOLDER / "interaction-skills").glob("*.md"))}
