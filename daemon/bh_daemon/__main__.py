"""The daemon's process, as `bh_client.spawn` starts it: a listening socket and the lock are already open."""

import gc
import os
import sys

from bh_client.spawn import LOCK_FD

if os.fork():
    os._exit(0)
os.setsid()
os.closerange(LOCK_FD + 1, 1 << 16)  # a caller's pipe, held open, would keep it waiting for end-of-file
os.write(LOCK_FD, f"{os.getpid()}\n".encode())
os.umask(0o077)
gc.disable()  # nothing made while importing is garbage, and looking for it slows the start

from bh_daemon.server.lifecycle import main  # noqa: E402

main(sys.argv[1])
