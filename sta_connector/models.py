from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from staws.models import Account


class KeyCheck(models.Model):
    """One row, by which a node knows that its keys are this database's. See `sta_connector.key_check`."""

    encrypted_fingerprint = models.TextField()

    class Meta:
        db_table = "key_check"
        default_permissions = []


class Scope(models.TextChoices):
    READ = "read", _("List and get files")
    SUBMIT = "submit", _("Submit files")
    CONTROL = "control", _("Pause, cancel and requeue files")
    DOWNLOAD = "download", _("Download inbound files")


class ApiToken(models.Model):
    """It acts in its owner's name, and can never do more than its owner can."""

    name = models.CharField(_("name"), max_length=60, unique=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, verbose_name=_("owner"))
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = models.JSONField(_("permissions"))
    accounts = models.ManyToManyField(Account, verbose_name=_("accounts"))
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    used_at = models.DateTimeField(_("last used"), null=True, editable=False)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    class Meta:
        db_table = "api_tokens"
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")
        ordering = ["name"]
        default_permissions = ["view", "add", "change"]

    def __str__(self) -> str:
        return self.name
