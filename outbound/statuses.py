"""The statuses of an outbound file, and the only moves between them."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Status(models.TextChoices):
    PENDING = "pending", _("Pending")
    UPLOADING = "uploading", _("Uploading")
    RETRYING = "retrying", _("Retrying")
    UPLOADED = "uploaded", _("Uploaded")
    PROCESSING = "processing", _("Processing")
    COMPLETED = "completed", _("Completed")
    FAILED = "failed", _("Failed")
    PAUSED = "paused", _("Paused")
    CANCELLED = "cancelled", _("Cancelled")


class Cause(models.TextChoices):
    """Why a file failed."""

    REJECTED = "rejected", _("Rejected by BCB")
    INCONSISTENT = "inconsistent", _("Wrong hash, size or format at STA")
    CANCELLED_AT_STA = "cancelled_at_sta", _("Protocol cancelled at STA")
    REFUSED = "refused", _("Refused by STA")
    ATTEMPTS = "attempts", _("Out of attempts")
    CONTENT = "content", _("Stored content missing or changed")
    IMPORTED = "imported", _("Failed in the old connector")
    DISCARDED = "discarded", _("Retry discarded")


IN_LINE = (Status.PENDING, Status.UPLOADING, Status.RETRYING)
AT_STA = (Status.UPLOADED, Status.PROCESSING, Status.COMPLETED)
FINISHED = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)
STOPPED = (Status.PAUSED, Status.FAILED, Status.CANCELLED)

MOVES: dict[str, set[Status]] = {
    Status.PENDING: {Status.UPLOADING, Status.PAUSED, Status.CANCELLED},
    Status.UPLOADING: {
        Status.UPLOADED,
        Status.RETRYING,
        Status.FAILED,
        Status.PENDING,
        Status.PAUSED,
        Status.CANCELLED,
    },
    Status.RETRYING: {Status.PENDING, Status.FAILED, Status.PAUSED, Status.CANCELLED},
    # Both only where STA says that it lacks bytes after all.
    Status.UPLOADED: {Status.RETRYING, Status.PENDING},
    Status.PROCESSING: set(),
    Status.COMPLETED: set(),
    Status.FAILED: {Status.PENDING, Status.CANCELLED},
    Status.PAUSED: {Status.PENDING, Status.CANCELLED},
    Status.CANCELLED: {Status.PENDING},
}
# Besides those, STA's word moves any status to one of these.
ON_STA_WORD = {*AT_STA, Status.FAILED}


def allowed(before: str, after: str, *, on_sta_word: bool = False) -> bool:
    return after in MOVES[before] or (on_sta_word and after in ON_STA_WORD)
