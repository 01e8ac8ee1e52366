"""Make a protocol that was sent from outside a record that record's own."""

from django.utils import timezone

from backoffice.alerts import Trouble, close_alert, open_alert
from backoffice.events import record
from backoffice.phrases import Phrase, phrase
from outbound.models import FormerProtocol, OutboundFile
from outbound.moves import amend, file_event, retire_protocols
from outbound.verdicts import apply_sta_word, page
from staws.client import StaFile
from staws.client.results import CANCELLED, INBOUND
from staws.models import Account

ALERT = "file.by_hand"


def sent_by(found: StaFile, account: Account) -> bool:
    ours = found.sender is None or found.sender.unit.upper() == account.institution_id
    inbound = found.origin or any(state.code in INBOUND for state in (found.current, *found.history))
    return ours and not inbound and found.transmitted is not None and found.state.code != CANCELLED


def held(protocols: list[str]) -> set[str]:
    current = OutboundFile.objects.filter(protocol__in=protocols).values_list("protocol", flat=True)
    return {*current, *FormerProtocol.objects.filter(pk__in=protocols).values_list("pk", flat=True)}


def adopt(file: OutboundFile, found: StaFile, final_state: int | None) -> None:
    retire_protocols([file])
    amend(file, attached_protocol="", sta_state=None, protocol_at=None, protocol_open=True, follow_at=timezone.now())
    words = phrase("Protocol {protocol} is this file, sent from outside this record.", protocol=found.protocol)
    if found.sha256 != file.checksum:
        words = phrase("{adopted} The bytes that STA has hash to {hash}.", adopted=words, hash=found.sha256)
    record(file_event(file, "adopted", words))
    close_alert(ALERT, file.pk)
    apply_sta_word(file, found, final_state=final_state, protocol=found.protocol)


def tell(file: OutboundFile, words: Phrase) -> None:
    record(file_event(file, "by_hand", words))
    open_alert(ALERT, file.pk, Trouble(words, page(file)), one_off=True)
