from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DeadlinesConfig(AppConfig):
    name = "deadlines"
    verbose_name = _("Deadlines")

    def ready(self) -> None:
        from backoffice.events import subscribers
        from deadlines.receipts import keep_receipts

        subscribers.append(keep_receipts)
