from pathlib import Path
from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from backoffice import content
from backoffice.leases import HAS_LEASE
from backoffice.models import Leased, new_id
from outbound.statuses import FINISHED, Cause, Status
from staws.models import Account, Institution

CONTENT = "outbound"


def _added_text(label: Any = None, **options: Any) -> models.TextField[str, str]:
    """Columns beyond the original table's have database defaults, so SQL that does not know them still works."""
    return models.TextField(label, blank=True, default="", db_default="", **options)


def _added_flag() -> models.BooleanField[bool, bool]:
    return models.BooleanField(default=False, db_default=False)


def _only_set(name: str, *fields: str) -> models.Index:
    """An index on a column that is NULL in nearly every row."""
    return models.Index(fields=fields, name=name, condition=Q(**{f"{fields[0]}__isnull": False}))


def _failed(name: str, *fields: str) -> models.Index:
    """An index for lists of failures.

    Without the status, SQLite prefers the status's own index. With the status first, PostgreSQL cannot seek in it.
    """
    columns = [*fields, "status", "created_at", "id", "dismissed"]
    return models.Index(fields=columns, name=name, condition=Q(status=Status.FAILED))


class Line(models.Model):
    """The files of one institution and type. This row is the lock for their order and for the duplicate check."""

    institution = models.ForeignKey(Institution, models.PROTECT)
    file_type = models.TextField()
    last_ticket = models.BigIntegerField(default=0)
    # Until then, nobody had filed a waiting file by hand. See `outbound.by_hand`.
    checked_at = models.DateTimeField(null=True)
    rejoins = models.BigIntegerField(default=0)

    class Meta:
        db_table = "outbound_lines"
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["institution", "file_type"], name="outbound_lines_one_each")]


class OutboundQuerySet(models.QuerySet["OutboundFile"]):
    def live(self) -> Self:
        """Files whose content BCB has, or may yet get."""
        return self.filter(~Q(status__in=[Status.FAILED, Status.CANCELLED]) | any_protocol_open() | HAND_FILED)

    def with_content(self, *checksums: Any) -> Self:
        return self.filter(Q(checksum__in=checksums) | Q(source_checksum__in=checksums))


HAND_FILED = ~Q(attached_protocol="")


def any_protocol_open() -> Q:
    former = FormerProtocol.objects.filter(file=OuterRef("pk"), follow_at__isnull=False)
    return Q(protocol_open=True) | Q(Exists(former))


class OutboundFile(Leased):
    id = models.TextField(primary_key=True, default=new_id, editable=False)
    protocol = models.TextField(_("protocol"), blank=True, default="")
    file_name = models.TextField(_("name"))
    file_type = models.TextField(_("type"))
    file_size = models.BigIntegerField(_("size"))
    checksum = models.TextField(_("SHA-256"))
    source_system = models.TextField(_("system"), blank=True)
    status = models.TextField(_("status"), choices=Status, default=Status.PENDING, db_default=Status.PENDING)
    sta_state = models.JSONField(_("state at STA"), null=True, blank=True)
    retry_count = models.IntegerField(_("failed attempts"), default=0, db_default=0)
    last_error = models.TextField(_("last error"), null=True, blank=True, default="")  # noqa: DJ001
    created_at = models.DateTimeField(_("submitted"), default=timezone.now)
    updated_at = models.DateTimeField(_("updated"), default=timezone.now)
    completed_at = models.DateTimeField(_("finished"), null=True, blank=True)

    # What was submitted.
    account = models.ForeignKey(Account, models.PROTECT, null=True, db_index=False, verbose_name=_("account"))
    name_key = _added_text()  # the name, folded for search
    note = _added_text(_("note"))
    recipients = models.JSONField(_("recipients"), null=True, blank=True)
    submitted_by = _added_text(_("submitted by"))
    has_content = _added_flag()
    source_checksum = models.TextField(null=True)  # noqa: DJ001 (of the bytes as given, if we compressed them)
    allow_duplicate = _added_flag()
    submission_key = models.TextField(null=True)  # noqa: DJ001 (makes a repeated submission return this record)
    corrects = models.TextField(_("corrects"), null=True)  # noqa: DJ001 (a file's id, which outlives the file)
    period = _added_text(_("reference period"))  # 2027-01 or 2027-01-31
    filing = models.TextField(null=True)  # noqa: DJ001 (shared by the files that make one filing)
    part = models.PositiveIntegerField(null=True)
    parts = models.PositiveIntegerField(null=True)
    needs_approval = _added_flag()
    approved_by = _added_text(_("approved by"))

    # Its place in line. `ticket` is NULL once it has left; equal tickets go by id.
    line = models.ForeignKey(Line, models.PROTECT, null=True, db_index=False)
    ticket = models.BigIntegerField(null=True)
    held_back = _added_flag()  # paused because an earlier part of its filing stopped

    # Its transmission.
    bytes_sent = models.BigIntegerField(default=0, db_default=0)
    bytes_in_flight = models.BigIntegerField(default=0, db_default=0)  # of unfinished parts; for progress bars only
    protocol_at = models.DateTimeField(null=True)
    protocol_open = _added_flag()  # STA may still act on it
    transmitted_at = models.DateTimeField(_("received by STA"), null=True)
    follow_at = models.DateTimeField(null=True)
    error = models.JSONField(null=True)  # `last_error` as a phrase
    cause = _added_text(_("cause"), choices=Cause)
    dismissed = _added_flag()

    # What an operator asked for, and a worker has yet to settle with STA.
    stop_request = _added_text()  # the status asked for
    attached_protocol = _added_text()
    request = models.JSONField(null=True)  # who asked, and why
    lookalikes = models.JSONField(null=True)  # protocols of the same name that an operator has been told of

    objects = OutboundQuerySet.as_manager()

    class Meta:
        db_table = "outbound_files"
        verbose_name = _("outbound file")
        verbose_name_plural = _("outbound files")
        default_permissions = ["view", "add"]
        permissions = [
            ("pause_outboundfile", "Can pause files"),
            ("cancel_outboundfile", "Can cancel files"),
            ("requeue_outboundfile", "Can requeue files"),
            ("dismiss_outboundfile", "Can dismiss failed files"),
            ("clear_outboundfile", "Can clear files"),
            ("attach_outboundfile", "Can attach a protocol filed by hand"),
            ("approve_outboundfile", "Can approve files"),
            ("download_outboundfile", "Can read the content of files"),
        ]
        indexes = [
            models.Index(fields=["protocol"], name="idx_outbound_files_protocol"),
            models.Index(fields=["status", "created_at", "id", "dismissed"], name="idx_outbound_files_status"),
            # Django allows 30 characters, two fewer than the original name had.
            models.Index(fields=["source_system", "created_at", "id"], name="idx_outbound_files_source_syst"),
            models.Index(fields=["created_at", "id"], name="idx_outbound_files_created_at"),
            models.Index(fields=["file_type", "created_at", "id"], name="outbound_files_type"),
            models.Index(fields=["account", "created_at", "id"], name="outbound_files_account"),
            models.Index(fields=["period", "created_at", "id"], name="outbound_files_period"),
            # Without these, a rare status is sought among all the files of a large type, system or account.
            models.Index(fields=["status", "file_type", "created_at", "id"], name="outbound_files_status_type"),
            models.Index(fields=["status", "source_system", "created_at", "id"], name="outbound_files_status_system"),
            models.Index(fields=["status", "account", "created_at", "id"], name="outbound_files_status_account"),
            _failed("outbound_files_cause", "cause"),
            _failed("outbound_files_cause_type", "cause", "file_type"),
            models.Index(
                fields=["status", "created_at", "id"], name="outbound_files_dismissed", condition=Q(dismissed=True)
            ),
            # Its last columns settle `AWAITING_APPROVAL` without a visit to each row of a backlog.
            models.Index(
                fields=["status", "approved_by", "created_at", "id", "needs_approval", "file_type", "ticket"],
                name="outbound_files_approval",
                condition=Q(ticket__isnull=False),
            ),
            models.Index(
                fields=["status", "approved_by", "created_at", "id"],
                name="outbound_files_to_approve",
                condition=Q(needs_approval=True, ticket__isnull=False),
            ),
            models.Index(
                fields=["status", "transmitted_at", "created_at"],
                name="outbound_files_unfinished",
                condition=Q(completed_at=None),
            ),
            models.Index(fields=["file_type", "period", "status", "updated_at"], name="outbound_files_owed"),
            models.Index(fields=["checksum"], name="outbound_files_checksum"),
            models.Index(fields=["name_key"], name="outbound_files_name"),
            models.Index(
                fields=["line", "ticket", "id"], name="outbound_files_line", condition=Q(ticket__isnull=False)
            ),
            models.Index(fields=["lease_expires_at"], name="outbound_files_leased", condition=HAS_LEASE),
            _only_set("outbound_files_follow", "follow_at"),
            _only_set("outbound_files_source", "source_checksum"),
            _only_set("outbound_files_corrects", "corrects"),
            _only_set("outbound_files_filing", "filing"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["protocol"], condition=~Q(protocol=""), name="outbound_files_one_protocol"),
            models.UniqueConstraint(
                fields=["submission_key"], condition=Q(submission_key__isnull=False), name="outbound_files_one_key"
            ),
            models.CheckConstraint(condition=Q(status__in=Status.values), name="outbound_files_known_status"),
            models.CheckConstraint(
                condition=Q(completed_at=None) | Q(status__in=FINISHED), name="outbound_files_finish_time"
            ),
        ]

    def __str__(self) -> str:
        return self.file_name

    @property
    def path(self) -> Path:
        return content.path(CONTENT, self.pk)

    @property
    def as_read(self) -> dict[str, Any]:
        """Matches its row, unless anything that a decision rests on has changed since it was read."""
        return {
            name: getattr(self, name) for name in ("id", "status", "protocol", "lease_token", "ticket", "stop_request")
        }

    @property
    def progress(self) -> int:
        moving = self.bytes_in_flight if self.status == Status.UPLOADING else 0
        return min(self.file_size, self.bytes_sent + moving)

    @property
    def hashes(self) -> set[str]:
        """Its content is the same as another file's if they share one of these."""
        return {self.checksum, self.source_checksum or self.checksum}

    @property
    def sta_code(self) -> int | None:
        code: int | None = (self.sta_state or {}).get("code")
        return code


class FormerProtocol(models.Model):
    """A protocol that a file gave up. It stays searchable, and is followed while STA may still act on it."""

    protocol = models.TextField(primary_key=True)
    file = models.ForeignKey(OutboundFile, models.CASCADE, related_name="former_protocols")
    follow_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        db_table = "outbound_former_protocols"
        default_permissions = []
