"""What one command costs in time and memory."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence


def cost_of(command: Sequence[object], failure: str, env: Mapping[str, str] | None = None) -> dict[str, float]:
    """Run `command` in a process of its own. If it fails, exit with the message `failure`."""
    began = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(failure)
    return {
        "seconds": time.monotonic() - began,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / 1024,
    }
