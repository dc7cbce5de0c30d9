"""Time one `dialectgap` command in a process of its own, for the scripts beside this file."""

import os
import subprocess
import sys
import time
from pathlib import Path


def timed_command(folder: Path, *arguments: str) -> tuple[float, float, int]:
    """Return the seconds, the peak GB and the exit code of a command that runs in a folder."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "dialectgap", *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return time.perf_counter() - started, peak, os.waitstatus_to_exitcode(status)
