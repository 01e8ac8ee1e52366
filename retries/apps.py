from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class RetriesConfig(AppConfig):
    name = "retries"
    verbose_name = _("Retries and deliveries")

    def ready(self) -> None:
        from backoffice.events import subscribers
        from retries.announce import announce
        from retries.handlers import Delivery, handlers
        from retries.mail import mail_alerts, send_mail
        from retries.models import ItemType
        from retries.webhooks import send_webhook

        subscribers.extend([announce, mail_alerts])
        handlers[ItemType.EMAIL] = Delivery(send_mail)
        handlers[ItemType.WEBHOOK] = Delivery(send_webhook)
