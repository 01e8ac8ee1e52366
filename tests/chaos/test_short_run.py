"""`make chaos` in small."""

import json
from dataclasses import replace

import pytest

from tests.chaos.__main__ import play
from tests.chaos.plan import Plan

SHORT = Plan(
    files=60,
    inbound=40,
    lease_seconds=2,
    poll_seconds=1,
    fault_share=0.03,
    calm_seconds=1,
    repeat_mishaps=False,
    submit_seconds=6,
    limit_seconds=180,
)


@pytest.mark.parametrize("postgres", [False, pytest.param(True, marks=pytest.mark.postgres)])
def test_faults_break_no_promise(postgres):
    mishaps = ("freeze", "kill_node", "restart_database") if postgres else ("freeze", "kill_node")
    report = play(replace(SHORT, postgres=postgres, nodes=2 if postgres else 1, mishaps=mishaps))
    assert not any(report["broken"].values()), json.dumps(report, indent=1)
    assert report["seen"]["mishaps"].keys() == set(mishaps)
    assert report["seen"]["faults"]["lose_reply"]


def test_committing_the_protocol_after_the_bytes_is_caught():
    assert play(replace(SHORT.sabotaged(), files=30))["broken"]["transmitted twice"]
