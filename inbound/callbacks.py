"""Hand a received file to the system that owns it: a signed POST, or a file that appears whole in a folder."""

import os
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from backoffice import content
from backoffice.phrases import Phrase, phrase
from backoffice.run import in_job_thread
from config_overrides.catalog import PUBLIC_URL
from inbound.models import InboundFile
from inbound.summary import summary
from retries.announce import delivery
from retries.handlers import Undelivered
from retries.models import Endpoint, ItemType, RetryItem
from retries.webhooks import endpoint_of, post


def hand_on(files: Sequence[InboundFile]) -> set[str]:
    """Queue their callbacks, and return the ids of those that have any. Call it in a transaction."""
    # A disabled endpoint gets its items too. They fail at once, and can be replayed when it is back.
    endpoints = list(Endpoint.objects.filter(kind=ItemType.CALLBACK))
    items = [
        delivery(to, "file.received", file.pk, summary(file) | {"content_url": _content_url(file)})
        for file in files
        for to in endpoints
        if _routes(to, file)
    ]
    RetryItem.objects.bulk_create(items)
    return {item.reference_id for item in items}


def _content_url(file: InboundFile) -> str:
    return f"{PUBLIC_URL()}/api/v1/received/{file.pk}/content"


def _routes(endpoint: Endpoint, file: InboundFile) -> bool:
    return (
        endpoint.account_id in {None, file.account_id}
        and (not endpoint.systems or file.system in endpoint.systems)
        and (not endpoint.file_types or file.file_type in endpoint.file_types)
    )


def send_callback(item: RetryItem) -> Phrase:
    endpoint = endpoint_of(item)
    if not endpoint.folder:
        return post(endpoint, item)
    folder = Path(endpoint.folder)
    try:
        if item.reference_id == endpoint.lane:
            _place(folder / ".sta-connector-test", [item.payload.encode()]).unlink()
            return phrase("The folder of {name} can be written to.", name=endpoint)
        file = _file(item)
        # Named by the protocol, which is only digits. Its metadata goes first, to be there when the file is.
        _place(folder / f"{file.protocol}.json", [item.payload.encode()])
        _place(folder / file.protocol, content.read(file.path))
    except OSError as error:
        raise Undelivered(phrase("It could not be copied to the folder: {why}.", why=error.strerror)) from error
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
    draft.replace(target)
    content.sync_folder(target.parent)
    return target
