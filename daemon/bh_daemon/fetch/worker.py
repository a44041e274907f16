"""A process that digests pages for the daemon. It ends with the daemon, or when it has been idle."""

import os
import pickle
import select
import sys
from contextlib import suppress

from bh_daemon.fetch.digest import digest

_IDLE_SECONDS = 30

if __name__ == "__main__":
    tasks, answers = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError, ConnectionError):
        while select.select([tasks], [], [], _IDLE_SECONDS)[0]:
            answer = pickle.dumps(digest(*pickle.load(tasks)))
            answers.write(len(answer).to_bytes(8) + answer)
            answers.flush()
    os._exit(0)  # a last flush would fail aloud if the daemon has gone
