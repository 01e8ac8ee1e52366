"""Run the tests on SQLite, and on a throwaway PostgreSQL where its binaries are installed."""

import os
import subprocess
import sys

from tests.rig.postgres import Postgres, binaries

NO_TESTS = 5


def pytest(database, url):
    print(f"Tests on {database}", flush=True)
    # More processes than cores: many tests wait on workers and timers.
    arguments = [sys.executable, "-m", "pytest", "-q", "-n", "4", "--dist", "worksteal", *sys.argv[1:]]
    return subprocess.run(arguments, env=os.environ | {"TEST_DATABASE_URL": url}).returncode


def main():
    codes = [pytest("SQLite", "")]
    if binaries():
        with Postgres(fsync=False) as server:
            codes.append(pytest("PostgreSQL", server.url))
    else:
        print("PostgreSQL is not installed, so its tests were skipped.")
        codes.append(int("--no-skips" in sys.argv))
    return any(code not in {0, NO_TESTS} for code in codes) or all(code == NO_TESTS for code in codes)


if __name__ == "__main__":
    sys.exit(main())
