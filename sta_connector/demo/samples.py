"""What the demo sends and receives. Everything goes through the real pipeline."""

import os
from collections.abc import Iterator

from inbound.models import InboundFile
from inbound.models import Status as InboundStatus
from outbound.intake import Source
from outbound.models import OutboundFile
from outbound.statuses import Cause, Status
from outbound.submit import Submission, submit
from staws.models import Account
from staws.simulator import Simulator

# The simulator decides a file's fate by its name.
FILINGS = [
    ("ACOS010", "balancete_matriz.xml"),
    ("ACOS016", "balanço & notas.xml"),
    ("ALIM261", "dlo_reject.xml"),
    ("ALIM262", "dli_flaky.xml"),
    ("APIX001", "estatísticas_pix.xml"),
    ("ACCS001", "cadastro_noverdict.xml"),
]
LARGE = 24 * 1024 * 1024


def send_samples(account: Account, simulator: Simulator, *, by: str) -> None:
    contents = [(kind, name, f'<?xml version="1.0"?><documento nome="{kind}"/>'.encode()) for kind, name in FILINGS]
    for file_type, name, content in [*contents, ("ASCR340", "carteira_3040.bin", os.urandom(LARGE))]:
        list(submit([Source(name, [content])], Submission(account=account, file_type=file_type, by=by)))
    order = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<ordens><ordem tipo="requisição de informações"/></ordens>'
    simulator.add_inbound(account.institution_id, order.encode("latin-1"), file_type="AJUD301", name="ordens.xml")


def outcomes() -> Iterator[tuple[str, bool]]:
    """What the demo sets out to show, and whether each has happened."""
    files = OutboundFile.objects.all()
    completed, rejected = files.filter(status=Status.COMPLETED), files.filter(cause=Cause.REJECTED)
    responses = InboundFile.objects.filter(origin__in=rejected.values("protocol"), status=InboundStatus.RECEIVED)
    yield "a file accepted", completed.filter(retry_count=0).exists()
    yield "a large file sent in parts and accepted", completed.filter(file_size=LARGE).exists()
    yield "a file retried, then accepted", completed.filter(retry_count__gt=0).exists()
    yield "a file rejected, with BCB's reason", rejected.exists()
    yield "the response to it downloaded", responses.exists()
    yield (
        "a court order listed, and left waiting at STA",
        InboundFile.objects.filter(status=InboundStatus.WAITING).exists(),
    )
