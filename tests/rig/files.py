"""Look at and act on outbound files while workers run."""

from backoffice.models import Event
from backoffice.operations import perform
from tests.rig.site import wait_until


def until(file, condition):
    """The file, read afresh, once `condition(file)` holds."""
    wait_until(lambda: file.refresh_from_db() or condition(file), what=lambda: (file.status, file.last_error))
    return file


def reaches(file, status):
    return until(file, lambda file: file.status == status)


def act(operation, *files, by="operator", reason=""):
    """What the operator is told."""
    outcome = perform(operation, ids=[file.pk for file in files], by=by, reason=reason)
    for file in files:
        file.refresh_from_db()
    return " ".join(str(words) for _, words in outcome.lines())


def trail(file):
    kinds = Event.objects.filter(subject=file.pk).order_by("id").values_list("kind", flat=True)
    return [kind.removeprefix("file.") for kind in kinds]


def sent(sim):
    """The ledger's entries for the files that STA has whole, in the order that they arrived."""
    whole = [each for each in sim.ledger()["protocols"] if each["direction"] == "outbound" and each["finished_at"]]
    return sorted(whole, key=lambda each: each["finished_order"])
