import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from backoffice.wording import say


def new_id() -> str:
    return str(uuid.uuid7())


class Leased(models.Model):
    """A row that one worker at a time may work on. See `backoffice.leases`."""

    lease_token = models.CharField(max_length=32, default="", db_default="", editable=False)
    lease_expires_at = models.DateTimeField(null=True, editable=False)
    # Its last worker died, so its next attempt runs alone.
    suspect = models.BooleanField(default=False, db_default=False, editable=False)

    class Meta:
        abstract = True


class Event(models.Model):
    """One change: who, when and why. It names its subject by text, so that it outlives it."""

    at = models.DateTimeField(_("time"), default=timezone.now)
    kind = models.CharField(_("kind"), max_length=60)
    subject = models.CharField(_("subject"), max_length=200, blank=True)
    by = models.CharField(_("who"), max_length=200, blank=True)
    reason = models.TextField(_("reason"), blank=True)
    message = models.TextField(_("message"))
    words = models.JSONField(editable=False)
    data = models.JSONField(_("details"), null=True, blank=True)

    class Meta:
        db_table = "events"
        verbose_name = _("event")
        verbose_name_plural = _("event trail")
        default_permissions = ["view"]
        indexes = [
            models.Index(fields=["subject", "id"], name="events_subject"),
            models.Index(fields=["kind", "at", "id"], name="events_kind"),
            models.Index(fields=["by", "at", "id"], name="events_by", condition=Q(by__gt="")),
            models.Index(fields=["at", "id"], name="events_at"),
        ]

    def __str__(self) -> str:
        return say(self.words)


class AlertQuerySet(models.QuerySet["Alert"]):
    def open(self) -> AlertQuerySet:
        return self.filter(closed_at=None)


class Alert(models.Model):
    """A condition that needs a person. See `backoffice.alerts`."""

    kind = models.CharField(_("kind"), max_length=60)
    subject = models.CharField(_("subject"), max_length=200, blank=True)
    message = models.TextField(_("message"))
    words = models.JSONField(editable=False)
    link = models.TextField(blank=True, editable=False)
    # Nothing can clear what has already happened, so acknowledging it closes it.
    one_off = models.BooleanField(default=False, editable=False)
    opened_at = models.DateTimeField(_("opened"), default=timezone.now)
    closed_at = models.DateTimeField(_("closed"), null=True, blank=True)
    acknowledged_at = models.DateTimeField(_("acknowledged"), null=True, blank=True)
    acknowledged_by = models.CharField(_("acknowledged by"), max_length=200, blank=True)
    note = models.TextField(_("note"), blank=True)

    objects = AlertQuerySet.as_manager()

    class Meta:
        db_table = "alerts"
        verbose_name = _("alert")
        verbose_name_plural = _("alerts")
        default_permissions = ["view"]
        permissions = [("acknowledge_alert", "Can acknowledge alerts")]
        constraints = [
            models.UniqueConstraint(fields=["kind", "subject"], condition=Q(closed_at=None), name="alerts_open_once")
        ]

    def __str__(self) -> str:
        return say(self.words)


class Preview(models.Model):
    """The rows that an operator was shown before confirming an operation. See `backoffice.previews`."""

    id = models.TextField(primary_key=True, default=new_id)
    operation = models.TextField()
    by = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)
    confirmed = models.BooleanField(default=False)
    count = models.IntegerField()  # of the rows that it applies to
    # Each is a list of counts with their phrases.
    skips = models.JSONField()
    warnings = models.JSONField()

    class Meta:
        db_table = "previews"
        default_permissions = []


class PreviewBatch(models.Model):
    """A preview's rows are kept in batches, so that no step holds them all in memory."""

    preview = models.ForeignKey(Preview, models.CASCADE, related_name="batches")
    ids = models.JSONField()
    warned = models.JSONField()  # those of them that drew a warning

    class Meta:
        db_table = "preview_batches"
        default_permissions = []


class Heartbeat(models.Model):
    """When a job last showed life on a node, by the database's clock."""

    node = models.CharField(max_length=200)
    job = models.CharField(max_length=40)
    beat_at = models.DateTimeField()

    class Meta:
        db_table = "heartbeats"
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["node", "job"], name="heartbeats_one_each")]


class ChoreTurn(models.Model):
    """When a chore is next due, for all nodes together."""

    name = models.CharField(max_length=60, primary_key=True)
    due_at = models.DateTimeField()

    class Meta:
        db_table = "chore_turns"
        default_permissions = []
