"""What processes use, read from Linux's /proc."""

import contextlib
import os
import re
import time
from pathlib import Path


def family(leader):
    """The ids of a process that the rig started, and of everything that it started."""
    pids = []
    for pid in (int(path.name) for path in Path("/proc").glob("[0-9]*")):
        with contextlib.suppress(OSError):
            if os.getsid(pid) == leader.pid:
                pids.append(pid)
    return pids


def _megabytes(pid, file, field):
    return int(re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)[1]) * 1024 / 1e6


def pss(leader):
    return sum(_megabytes(pid, "smaps_rollup", "Pss") for pid in family(leader))


def peaks(leader):
    """The most that each has had resident, in MB."""
    return {pid: _megabytes(pid, "status", "VmHWM") for pid in family(leader)}


def cpu_seconds(leader):
    ticks = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13] for pid in family(leader))
    return sum(int(each) for pair in ticks for each in pair) / os.sysconf("SC_CLK_TCK")


def finish(process):
    """Wait for a command, and return the most that it had resident, in MB.

    It is watched, since the figure that `wait4` gives starts at this process's own peak.
    """
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(OSError, TypeError):  # it has just ended
            peak = _megabytes(process.pid, "status", "VmHWM")
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(process.log.read_text())
    return peak
