from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class InboundConfig(AppConfig):
    name = "inbound"
    verbose_name = _("Receiving")

    def ready(self) -> None:
        from backoffice.events import subscribers
        from inbound.callbacks import send_callback
        from inbound.responses import fetch_for_verdicts
        from retries.handlers import Delivery, handlers
        from retries.models import ItemType

        subscribers.append(fetch_for_verdicts)
        handlers[ItemType.CALLBACK] = Delivery(send_callback)
