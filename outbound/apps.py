from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class OutboundConfig(AppConfig):
    name = "outbound"
    verbose_name = _("Sending")

    def ready(self) -> None:
        from outbound.retry import HANDLER
        from retries.handlers import handlers
        from retries.models import ItemType

        handlers[ItemType.UPLOAD] = HANDLER
