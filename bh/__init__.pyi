from bh.api import Client as Client
from bh.api import connect as connect
from bh_client import __version__ as __version__
from bh_client.errors import Error as Error
