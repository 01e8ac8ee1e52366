from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class StawsConfig(AppConfig):
    name = "staws"
    verbose_name = _("Link to BCB")

    def ready(self) -> None:
        from backoffice.guards import guards
        from staws.installation import check_installation

        guards.append(check_installation)
