from bh.api import Client, connect
from bh_client import __version__
from bh_client.errors import Error

__all__ = ["Client", "Error", "__version__", "connect"]
