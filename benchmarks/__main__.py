"""Time real clusters with default settings against the simulator, beside the baseline of the same run."""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import scenarios
from benchmarks.bench import Bench
from benchmarks.figures import HEADER
from tests.rig.postgres import Postgres, binaries

SCENARIOS = {
    found.name: importlib.import_module(f"{scenarios.__name__}.{found.name}")
    for found in pkgutil.iter_modules(scenarios.__path__)
}


def parse_arguments():
    listing = "\n".join(f"  {name:<20}{module.__doc__.splitlines()[0]}" for name, module in SCENARIOS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"scenarios:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", choices=SCENARIOS, metavar="SCENARIO", help="default: all")
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="default: each that is installed")
    parser.add_argument("--scale", type=float, default=1, help="a share of the full size; targets are judged at 1 only")
    arguments = parser.parse_args()
    if not 0 < arguments.scale <= 100:
        parser.error("--scale must be above 0, and 100 at most.")
    if arguments.database == "postgres" and not binaries():
        parser.error("PostgreSQL is not installed.")
    return arguments


def main():
    arguments = parse_arguments()
    databases = [arguments.database] if arguments.database else ["sqlite", "postgres"]
    if "postgres" in databases and not binaries():
        print("PostgreSQL is not installed, so only SQLite is measured.")
        databases.remove("postgres")
    judged, missed = arguments.scale == 1, 0
    print(HEADER, flush=True)
    for database in databases:
        with ExitStack() as stack:
            server = stack.enter_context(Postgres()).url if database == "postgres" else ""
            for name in arguments.names or SCENARIOS:
                with (
                    tempfile.TemporaryDirectory(prefix="sta-bench-") as folder,
                    Bench(Path(folder), server, arguments.scale) as bench,
                ):
                    for figure in SCENARIOS[name].measure(bench):
                        print(figure.line(database, judged=judged), flush=True)
                        missed += judged and not figure.met
    return f"Targets missed: {missed}." if missed else 0


if __name__ == "__main__":
    sys.exit(main())
