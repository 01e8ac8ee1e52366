"""Hand a received file to the system that owns it: a signed POST, or a file that appears whole in a folder."""

import os
import uuid
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from backoffice import content, quick
from backoffice.phrases import Phrase, phrase, system_error
from backoffice.run import in_job_thread
from config_overrides.catalog import DELIVERY_TIMEOUT_SECONDS, PUBLIC_URL
from inbound.models import InboundFile
from inbound.summary import summary
from retries.announce import delivery
from retries.handlers import Undelivered
from retries.models import Endpoint, ItemType, RetryItem
from retries.time_limit import within
from retries.webhooks import endpoint_of, post

SLOWEST_COPY = 256 * 1024  # bytes a second. Anything slower is taken for a mount that hangs

_callbacks = quick.prepared(lambda: Endpoint.objects.filter(kind=ItemType.CALLBACK).values_list("pk"))


def hand_on(files: Sequence[InboundFile]) -> set[str]:
    """Queue their callbacks, and return the ids of those that have any. Call it in a transaction."""
    # A disabled endpoint gets its items too. They fail at once, and can be replayed when it is back.
    endpoints = quick.fetch(Endpoint, [pk for (pk,) in _callbacks()]).values()
    items = [
        delivery(to, "file.received", file.pk, summary(file) | {"content_url": _content_url(file)})
        for file in files
        for to in endpoints
        if _routes(to, file)
    ]
    quick.insert(items)
    return {item.reference_id for item in items}


def _content_url(file: InboundFile) -> str:
    return f"{PUBLIC_URL()}/api/v1/received/{file.pk}/content"


def _routes(endpoint: Endpoint, file: InboundFile) -> bool:
    """An account stands for its institution: see `staws.accounts.with_sisters`."""
    return (
        (not endpoint.account or endpoint.account.institution_id == file.account.institution_id)
        and (not endpoint.systems or file.system in endpoint.systems)
        and (not endpoint.file_types or file.file_type in endpoint.file_types)
    )


def send_callback(item: RetryItem) -> Phrase:
    endpoint = endpoint_of(item)
    if not endpoint.folder:
        return post(endpoint, item)
    file = None if item.reference_id == endpoint.lane else _file(item)  # a test event has none
    seconds = DELIVERY_TIMEOUT_SECONDS() + ((file.file_size or 0) if file else 0) / SLOWEST_COPY
    return within(seconds, item.lane, partial(_copy, endpoint, item.payload.encode(), file))


def _copy(endpoint: Endpoint, message: bytes, file: InboundFile | None) -> Phrase:
    folder = Path(endpoint.folder)
    try:
        if not file:
            _place(folder / ".sta-connector-test", [message]).unlink()
            return phrase("The folder of {name} can be written to.", name=endpoint)
        # Named by the protocol, which is only digits. Its metadata goes first, to be there when the file is.
        _place(folder / f"{file.protocol}.json", [message])
        _place(folder / file.protocol, content.read(file.path))
    except OSError as error:
        raise Undelivered(phrase("It could not be copied to the folder: {why}.", why=system_error(error))) from error
    return phrase("It was placed in the folder of {name}.", name=endpoint)


@in_job_thread
def _file(item: RetryItem) -> InboundFile:
    file = InboundFile.objects.filter(pk=item.reference_id).first()
    if not file or not file.path.exists():
        raise Undelivered(phrase("The stored content is missing."), for_good=True)
    return file


def _place(target: Path, chunks: Iterable[bytes]) -> Path:
    target.parent.stat()  # a folder that is not there may be a mount that is down, so it is never made
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    with content.creating(draft) as stream:
        os.fchmod(stream.fileno(), 0o640)  # its reader is another user, in the folder's group
        stream.writelines(chunks)
    try:
        draft.replace(target)
    except OSError:
        draft.unlink()
        raise
    content.sync_folder(target.parent)
    return target
