"""Drive your own running Chrome from a coding agent."""

from bh_client import __version__
from bh_client.errors import Error

__all__ = ["Error", "__version__"]
