"""A simulator that skycmd started says where it hangs, and ends with skycmd however that ends."""

import ctypes
import faulthandler
import os
import signal
import sys
import threading
import time

_PR_SET_PDEATHSIG = 1


def _exit_without(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def follow_parent() -> None:
    # Taken out of the environment, as the simulator's own children are not skycmd's.
    if os.environ.pop("SKYCMD_PARENT", None) is None or sys.stderr is not sys.__stderr__:
        return
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR2, all_threads=False)
    if sys.platform == "linux":
        # Unlike a thread, this works while a C extension holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        threading.Thread(target=_exit_without, args=(os.getppid(),), daemon=True).start()
