"""Runs in the environment where bh is installed: times a call of the Python API for each line of its input."""

import json
import sys
import time

import bh
from bh.local import every_operation

every_operation()  # so that no timed call has the registry to load

with bh.connect() as browser:
    for line in sys.stdin:
        op, fields = json.loads(line)
        start = time.perf_counter()
        try:
            reply = {"answer": getattr(browser, op)(**fields), "seconds": time.perf_counter() - start}
        except bh.Error as error:
            reply = {"error": error.message}
        print(json.dumps(reply), flush=True)
