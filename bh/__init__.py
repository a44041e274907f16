"""Drive your own running Chrome from a coding agent. In Python, start from `bh.connect()`."""

from bh_client import __version__
from bh_client.errors import Error

__all__ = ["Client", "Error", "__version__", "connect"]


def __getattr__(name: str) -> object:
    # On first use, since every `bh` command imports this package. Editors read __init__.pyi.
    if name not in __all__:
        raise AttributeError(f"module 'bh' has no attribute {name!r}")
    from bh import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
