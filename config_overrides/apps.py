from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ConfigOverridesConfig(AppConfig):
    name = "config_overrides"
    verbose_name = _("Settings")

    def ready(self) -> None:
        from backoffice.guards import guards
        from config_overrides import catalog  # noqa: F401 (fills the registry)
        from config_overrides.setting import check_environment

        guards.append(check_environment)
