"""Make Ctrl-C prompt. Python notices it only between native calls, and one of Whisper's can take many seconds."""

import os
import signal
import socket
import sys
import threading
from types import FrameType

INTERRUPTED = 130
PATIENCE_SECONDS = 1.0
SHOW_CURSOR = b"\x1b[?25h\n"


def exit_promptly_on_interrupt() -> None:
    """Every file is written by an atomic rename, so an exit without clean-up loses nothing."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return  # a shell has told a background job to ignore it
    noticed = threading.Event()

    def notice(number: int, frame: FrameType | None) -> None:
        noticed.set()
        raise KeyboardInterrupt

    def watch(listener: socket.socket, _kept_open: socket.socket) -> None:
        while listener.recv(1) != bytes([signal.SIGINT]):
            pass
        # The server puts its own handler in place, and winds down by itself.
        if signal.getsignal(signal.SIGINT) is notice and not noticed.wait(PATIENCE_SECONDS):
            os.write(sys.stderr.fileno(), SHOW_CURSOR * sys.stderr.isatty())
            os._exit(INTERRUPTED)

    listener, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGINT, notice)
    threading.Thread(target=watch, args=(listener, waker), daemon=True).start()
