from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class ConfigOverride(models.Model):
    key = models.TextField(_("key"), primary_key=True)
    value = models.TextField(_("value"))
    updated_at = models.DateTimeField(_("updated"), default=timezone.now)

    class Meta:
        db_table = "config_overrides"
        verbose_name = _("run-time setting")
        verbose_name_plural = _("run-time settings")
        default_permissions = ["view", "change"]

    def __str__(self) -> str:
        return self.key
