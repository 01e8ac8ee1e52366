from pathlib import Path

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from backoffice import content
from backoffice.leases import HAS_LEASE
from backoffice.models import Leased, new_id
from staws.models import Account

CONTENT = "inbound"


class Status(models.TextChoices):
    WAITING = "waiting", _("Waiting at STA")
    QUEUED = "queued", _("Queued")
    DOWNLOADING = "downloading", _("Downloading")
    RECEIVED = "received", _("Received")
    GONE = "gone", _("No longer at STA")


class ProcessedProtocol(models.Model):
    """Its content was stored and verified. The row is never pruned, so the file is never received again."""

    protocol = models.TextField(_("protocol"), primary_key=True)
    system = models.TextField(_("system"), blank=True)
    file_type = models.TextField(_("type"), null=True, blank=True)  # noqa: DJ001
    processed_at = models.DateTimeField(_("processed"), default=timezone.now)

    class Meta:
        db_table = "processed_protocols"
        verbose_name = _("processed protocol")
        verbose_name_plural = _("processed protocols")
        default_permissions = ["view"]
        indexes = [
            models.Index(fields=["system", "processed_at"], name="idx_processed_protocols_system"),
            models.Index(fields=["processed_at"], name="idx_processed_protocols_proces"),
            models.Index(fields=["file_type", "processed_at"], name="processed_protocols_type"),
        ]

    def __str__(self) -> str:
        return self.protocol


class Mailbox(models.Model):
    """How far an account's inbound files have been listed."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True)
    cursor = models.DateTimeField(_("listed up to"))
    scan_from = models.DateTimeField(null=True)  # a listing from further back, asked for or under way
    poll_at = models.DateTimeField(default=timezone.now)
    polled_at = models.DateTimeField(_("last listed"), default=timezone.now)
    swept_at = models.DateTimeField(default=timezone.now)
    error = models.JSONField(null=True)

    class Meta:
        db_table = "inbound_mailboxes"
        default_permissions = []
        permissions = [("choose_mailbox", "Can choose what is downloaded"), ("rescan_mailbox", "Can rescan")]


class Choice(models.Model):
    """What an account downloads unasked, besides responses to our filings. The latest is in force."""

    account = models.ForeignKey(Account, models.CASCADE)
    chosen_at = models.DateTimeField(default=timezone.now)
    everything = models.BooleanField(default=False)
    systems = models.JSONField(default=list)
    file_types = models.JSONField(default=list)
    hand_on_earlier = models.BooleanField(default=False)

    class Meta:
        db_table = "inbound_choices"
        default_permissions = []

    def covers(self, file: InboundFile) -> bool:
        return self.everything or file.system in self.systems or file.file_type in self.file_types


class InboundFile(Leased):
    id = models.TextField(primary_key=True, default=new_id, editable=False)
    protocol = models.TextField(_("protocol"), unique=True)
    account = models.ForeignKey(Account, models.PROTECT, db_index=False, verbose_name=_("account"))
    status = models.TextField(_("status"), choices=Status, default=Status.WAITING)
    file_type = models.TextField(_("type"))
    system = models.TextField(_("system"))
    file_size = models.BigIntegerField(_("size"), null=True)
    checksum = models.TextField(_("SHA-256"), blank=True)
    available_at = models.DateTimeField(_("available since"))
    created_at = models.DateTimeField(_("listed"), default=timezone.now)
    updated_at = models.DateTimeField(_("updated"), default=timezone.now)
    received_at = models.DateTimeField(_("received"), null=True)

    # A listing lacks these. They come from a query that is due at `describe_at`, which is NULL once it is answered.
    describe_at = models.DateTimeField(null=True)
    file_name = models.TextField(_("name"), blank=True)
    name_key = models.TextField(blank=True)
    origin = models.TextField(_("answers protocol"), blank=True)
    sender = models.TextField(_("sender"), blank=True)
    note = models.TextField(_("note"), blank=True)

    download_at = models.DateTimeField(_("next attempt"), null=True)  # set only while it is queued
    ranges = models.JSONField(default=list)  # [start, stop] of what is safely on disk
    bytes_received = models.BigIntegerField(default=0)
    retry_count = models.IntegerField(_("failed attempts"), default=0)
    error = models.JSONField(null=True)
    hand_on = models.BooleanField(default=True)  # whether its arrival triggers callbacks
    dismissed = models.BooleanField(_("dismissed"), default=False)

    class Meta:
        db_table = "inbound_files"
        verbose_name = _("inbound file")
        verbose_name_plural = _("inbound files")
        default_permissions = ["view"]
        permissions = [
            ("fetch_inboundfile", "Can download files from STA, hand them on and dismiss them"),
            ("download_inboundfile", "Can read the content of inbound files"),
        ]
        indexes = [
            models.Index(fields=["available_at", "id"], name="inbound_files_available"),
            models.Index(fields=["status", "available_at", "id", "dismissed"], name="inbound_files_status"),
            models.Index(fields=["file_type", "available_at", "id"], name="inbound_files_type"),
            models.Index(fields=["system", "available_at", "id"], name="inbound_files_system"),
            models.Index(fields=["account", "available_at", "id"], name="inbound_files_account"),
            # Without these, a rare status is sought among all the files of a large type, system or account.
            models.Index(fields=["status", "file_type", "available_at", "id"], name="inbound_files_status_type"),
            models.Index(fields=["status", "system", "available_at", "id"], name="inbound_files_status_system"),
            models.Index(fields=["status", "account", "available_at", "id"], name="inbound_files_status_account"),
            models.Index(fields=["available_at", "id"], name="inbound_files_dismissed", condition=Q(dismissed=True)),
            # SQLite uses it only for a condition that is spelled the same, so this is the filter's own spelling.
            models.Index(
                fields=["status", "available_at", "id"], name="inbound_files_to_fetch", condition=~Q(dismissed=True)
            ),
            models.Index(
                fields=["status", "available_at", "id"], name="inbound_files_failing", condition=Q(retry_count__gt=0)
            ),
            models.Index(fields=["created_at"], name="inbound_files_created_at"),
            models.Index(fields=["origin"], name="inbound_files_origin"),
            models.Index(fields=["checksum"], name="inbound_files_checksum"),
            models.Index(fields=["name_key"], name="inbound_files_name"),
            models.Index(fields=["describe_at"], name="inbound_files_describe", condition=Q(describe_at__isnull=False)),
            models.Index(
                fields=["account", "download_at"], name="inbound_files_download", condition=Q(download_at__isnull=False)
            ),
            models.Index(fields=["lease_expires_at"], name="inbound_files_leased", condition=HAS_LEASE),
        ]
        constraints = [models.CheckConstraint(condition=Q(status__in=Status.values), name="inbound_files_known_status")]

    def __str__(self) -> str:
        return self.file_name or self.protocol

    @property
    def path(self) -> Path:
        """It holds the whole, verified file only once the status is `received`."""
        return content.path(CONTENT, self.pk)
