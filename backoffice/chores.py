"""The housekeeping job: small periodic tasks, each done by one node at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Thread

from django import db
from django.db.models.functions import Now

from backoffice import quick
from backoffice.leases import from_now
from backoffice.models import ChoreTurn, Heartbeat
from backoffice.run import Run, survive


@dataclass(frozen=True)
class Chore:
    name: str
    seconds: float
    # It has a thread and a database connection of its own, so it may be slow or use the network.
    do: Callable[[], object]


def keep_house(chores: Sequence[Chore], run: Run) -> None:
    ChoreTurn.objects.bulk_create([ChoreTurn(name=c.name, due_at=Now()) for c in chores], ignore_conflicts=True)
    threads: dict[str, Thread] = {}
    due = ChoreTurn.objects.filter(due_at__lte=Now())
    due_now = quick.prepared(lambda: due.values_list("name"))

    def start_due() -> None:
        names = {name for (name,) in due_now()} - {name for name, t in threads.items() if t.is_alive()}
        for chore in chores:
            if chore.name in names and due.filter(name=chore.name).update(due_at=from_now(chore.seconds)):
                threads[chore.name] = Thread(target=partial(_do, chore), daemon=True)
                threads[chore.name].start()

    def wait_for_them() -> None:
        for thread in threads.values():
            thread.join(60)

    run.look(1, start_due)
    run.at_end(wait_for_them)


def _do(chore: Chore) -> None:
    try:
        chore.do()
    except Exception as error:
        survive(error, f"The chore “{chore.name}”")
    finally:
        db.connection.close()


def forget_dead_nodes() -> None:
    Heartbeat.objects.filter(beat_at__lt=from_now(-24 * 3600)).delete()
