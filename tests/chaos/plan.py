"""What one round does."""

from dataclasses import dataclass, replace

# Two of them share an institution, and so its limits and its lines.
USERS = ["111110001.first", "111110001.second", "222220001.third", "333330001.fourth", "444440001.fifth"]
ORDERED_TYPES, FREE_TYPES = ["ACOS010", "ASCR340", "ALIM261"], ["AMES101"]


@dataclass(frozen=True, kw_only=True)
class Plan:
    seed: int = 1
    files: int = 2000
    inbound: int = 2500
    postgres: bool = False
    nodes: int = 1
    sabotage: bool = False
    keep: bool = False
    lease_seconds: int = 4
    poll_seconds: int = 15
    # The share of requests that meets each of the simulator's faults.
    fault_share: float = 0.015
    mishaps: tuple[str, ...] = ("kill_worker", "freeze", "kill_node", "restart_database", "outage")
    repeat_mishaps: bool = True
    calm_seconds: float = 5  # between two mishaps
    submit_seconds: float = 90  # over which the files arrive, both ways
    limit_seconds: float = 900

    def sabotaged(self):
        return replace(
            self,
            sabotage=True,
            files=60,
            inbound=0,
            fault_share=0.08,
            mishaps=(),
            submit_seconds=1,
            poll_seconds=1,
            limit_seconds=180,
        )
