from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from backoffice.leases import HAS_LEASE
from backoffice.models import Leased, new_id
from staws.models import Account


class ItemType(models.TextChoices):
    UPLOAD = "upload", _("Upload")
    CALLBACK = "callback", _("Callback")
    WEBHOOK = "webhook", _("Webhook")
    EMAIL = "email", _("E-mail")


class State(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    EXHAUSTED = "exhausted", _("Out of attempts")
    DONE = "done", _("Done")
    DISCARDED = "discarded", _("Discarded")


OPEN = [State.WAITING, State.EXHAUSTED]


class RetryItem(Leased):
    id = models.TextField(primary_key=True, default=new_id, editable=False)
    item_type = models.TextField(_("type"), choices=ItemType)
    reference_id = models.TextField(_("about"))  # a file's id, or another subject of the event trail
    payload = models.TextField(_("payload"), default="{}")  # JSON, kept as text because a signature covers its bytes
    retry_count = models.IntegerField(_("failed attempts"), default=0, db_default=0)
    max_retries = models.IntegerField(_("attempts allowed"), default=3, db_default=3)
    next_retry_at = models.DateTimeField(_("next attempt"), default=timezone.now)
    last_error = models.TextField(_("last error"), null=True, blank=True, default="")  # noqa: DJ001
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    updated_at = models.DateTimeField(_("updated"), default=timezone.now)

    state = models.TextField(_("state"), choices=State, default=State.WAITING, db_default=State.WAITING)
    error = models.JSONField(null=True, editable=False)  # `last_error` as a phrase
    # Where it goes. A lane has its own share of threads, so a slow one delays no other.
    lane = models.TextField(default="", db_default="")
    # If set, only a node that routes this type may touch the row.
    file_type = models.TextField(_("file type"), blank=True, default="", db_default="")

    class Meta:
        db_table = "retry_queue"
        verbose_name = _("retry item")
        verbose_name_plural = _("retry queue")
        default_permissions = ["view"]
        permissions = [("retry_retryitem", "Can retry items now"), ("discard_retryitem", "Can discard items")]
        indexes = [
            models.Index(fields=["next_retry_at"], name="idx_retry_queue_next_retry_at"),
            models.Index(fields=["item_type", "created_at"], name="idx_retry_queue_item_type"),
            models.Index(fields=["reference_id"], name="idx_retry_queue_reference_id"),
            models.Index(fields=["state", "lane", "next_retry_at"], name="retry_queue_due"),
            models.Index(fields=["state", "created_at"], name="retry_queue_state"),
            models.Index(fields=["created_at"], name="retry_queue_created_at"),
            models.Index(fields=["lease_expires_at"], name="retry_queue_leased", condition=HAS_LEASE),
        ]
        constraints = [models.CheckConstraint(condition=Q(state__in=State.values), name="retry_queue_known_state")]

    def __str__(self) -> str:
        return f"{self.get_item_type_display()} {self.pk}"


class Attempt(models.Model):
    item = models.ForeignKey(RetryItem, models.CASCADE, related_name="attempts")
    at = models.DateTimeField(_("time"), default=timezone.now)
    succeeded = models.BooleanField(_("succeeded"))
    words = models.JSONField()

    class Meta:
        db_table = "retry_attempts"
        verbose_name = _("attempt")
        verbose_name_plural = _("attempts")
        default_permissions = []


class Topic(models.TextChoices):
    UPLOADED = "file.uploaded", _("A file was uploaded")
    COMPLETED = "file.completed", _("A file was completed")
    FAILED = "file.failed", _("A file failed")
    CANCELLED = "file.cancelled", _("A file was cancelled")
    RECEIVED = "file.received", _("A file was received")
    ALERT = "alert", _("An alert opened, lasts or closed")


class Endpoint(models.Model):
    """Where webhooks or callbacks go. Change one through `retries.endpoints`."""

    name = models.CharField(_("name"), max_length=60, unique=True)
    kind = models.CharField(
        _("kind"), max_length=10, choices=[(each.value, each.label) for each in (ItemType.WEBHOOK, ItemType.CALLBACK)]
    )
    url = models.CharField(_("URL"), max_length=2000, blank=True)
    folder = models.CharField(
        _("folder"), max_length=1000, blank=True, help_text=_("For a callback, instead of a URL.")
    )
    topics = models.JSONField(_("events"), default=list, blank=True)
    # A callback takes the files that match all of these three. An empty one matches every file.
    account = models.ForeignKey(Account, models.PROTECT, null=True, blank=True, verbose_name=_("account"))
    systems = models.JSONField(_("systems"), default=list, blank=True)
    file_types = models.JSONField(_("file types"), default=list, blank=True)
    enabled = models.BooleanField(_("enabled"), default=True)
    encrypted_secret = models.TextField(editable=False)
    # After a rotation both secrets sign for a while, so that the receiver can switch at its own pace.
    encrypted_old_secret = models.TextField(blank=True, editable=False)
    old_secret_until = models.DateTimeField(_("old secret signs until"), null=True, editable=False)

    class Meta:
        db_table = "endpoints"
        verbose_name = _("endpoint")
        verbose_name_plural = _("endpoints")
        ordering = ["name"]
        default_permissions = ["view", "add", "change"]

    def __str__(self) -> str:
        return self.name

    @property
    def lane(self) -> str:
        """The lane of its retry items, and its subject in the event trail."""
        return f"endpoint:{self.pk}"
