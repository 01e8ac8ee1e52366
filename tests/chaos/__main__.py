"""Run the connector through faults, and judge it from the simulator's side. See docs/promises.md."""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict, replace

from tests.chaos.plan import Plan
from tests.rig.postgres import binaries
from tests.rig.site import ROOT, clean_environment


def play(plan):
    """Each round has a process of its own, since Django binds a process to one database."""
    command = [sys.executable, "-m", "tests.chaos.round", json.dumps(asdict(plan))]
    done = subprocess.run(command, cwd=ROOT, env=clean_environment(), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout)


def as_expected(plan, report):
    if plan.sabotage:
        return bool(report["broken"]["transmitted twice"])
    return not any(report["broken"].values())


def show(name, plan, report):
    print(f"{name}: {plan.files} out, {plan.inbound} in, {plan.nodes} cluster(s), seed {plan.seed}")
    for heading, counts in report["seen"].items():
        print(f"  {heading}: " + ", ".join(f"{count} {what}" for what, count in sorted(counts.items())))
    for what, cases in report["broken"].items():
        print(f"  {len(cases):>4} {what}" + "".join(f"\n         {case}" for case in cases[:3]))
    print(f"  {'As expected' if as_expected(plan, report) else 'FAILED'} after {report['seconds']} s.\n", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=Plan.seed)
    parser.add_argument("--files", type=int, default=Plan.files, help="how many to send")
    parser.add_argument("--inbound", type=int, default=Plan.inbound, help="how many to receive")
    parser.add_argument("--only", choices=["postgres", "sqlite", "sabotage"], help="run one round")
    parser.add_argument("--keep", action="store_true", help="keep the data folder and the clusters' logs")
    options = parser.parse_args()
    base = Plan(seed=options.seed, files=options.files, inbound=options.inbound, keep=options.keep)
    rounds = {
        "postgres": ("PostgreSQL", replace(base, postgres=True, nodes=3)),
        "sqlite": ("SQLite", base),
        "sabotage": ("Protocol committed after the bytes (must fail)", base.sabotaged()),
    }
    chosen = [each for key, each in rounds.items() if options.only in {None, key}]
    if any(plan.postgres for _, plan in chosen) and not binaries():
        return "PostgreSQL's server is not installed. Install it, or pass --only sqlite."
    failed = False
    for name, plan in chosen:
        show(name, plan, report := play(plan))
        failed |= not as_expected(plan, report)
    return failed


if __name__ == "__main__":
    sys.exit(main())
