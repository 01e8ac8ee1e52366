from typing import BinaryIO

from backoffice.events import record
from backoffice.phrases import Refusal, phrase
from inbound.models import InboundFile, Status
from inbound.summary import file_event


def open_content(file: InboundFile, *, by: str) -> BinaryIO:
    """Only verified content leaves, and only on record."""
    if file.status != Status.RECEIVED:
        raise Refusal(phrase("Protocol {protocol} has not been received from STA.", protocol=file.protocol))
    try:
        stream = file.path.open("rb")
    except OSError:
        raise Refusal(phrase("The stored content is missing.")) from None
    record(file_event(file, "inbound.downloaded", phrase("Its content was downloaded."), by=by))
    return stream
