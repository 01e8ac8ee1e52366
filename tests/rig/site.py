"""An installation with its own folder and database, driven through `manage.py` as a user would."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
USER, PASSWORD, INSTITUTION = "123450001.operator", "right-password", "12345"


def wait_until(condition, seconds=30, what=None):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s: {what() if what else condition}"
        time.sleep(0.05)
    return value


def clean_environment():
    unwanted = ("STA_", "DJANGO_", "DATABASE_URL")
    return {k: v for k, v in os.environ.items() if not k.startswith(unwanted) and not k.lower().endswith("_proxy")}


def group_of(process):
    """The ids of the live processes in the group that `Site.start` made for `process`."""
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _parent, group = stat.read_text().rpartition(")")[2].split()[:3]
            if int(group) == process.pid and state != "Z":
                members.append(int(stat.parent.name))
    return sorted(members)


class Site:
    def __init__(self, folder, sta_url, database_url="", **variables):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.env = clean_environment() | {
            "STA_DATA_DIR": str(self.folder / "data"),
            "STA_URL": sta_url,
            "DATABASE_URL": database_url,
            **variables,
        }
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def set_up(self):
        self.run("migrate")
        self.run("account", "add", "main", "--user", USER, "--password-stdin", stdin=PASSWORD)
        return self

    def run(self, *arguments, stdin="", check=True, timeout=120, **variables):
        done = subprocess.run(
            [sys.executable, ROOT / "manage.py", *map(str, arguments)],
            cwd=self.folder,
            env=self.env | variables,
            input=stdin,
            text=True,
            capture_output=True,
            timeout=timeout,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def start(self, *arguments, program=ROOT / "manage.py", **variables):
        """A long-running command in a process group of its own. Its output goes to the file at `.log`."""
        log = self.folder / f"{arguments[0]}-{len(self._processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, program, *map(str, arguments)],
                cwd=self.folder,
                env=self.env | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        process.log = log
        self._processes.append(process)
        return process
