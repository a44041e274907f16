"""Drive your own running Chrome from a coding agent. In Python, start from `bh.connect()`."""

from bh_client import __version__
from bh_client.errors import Error
lazy from bh.api import Client, connect

__all__ = ["Client", "Error", "__version__", "connect"]
