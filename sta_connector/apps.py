from typing import Any

from django.apps import AppConfig, apps
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import post_migrate


class ConsoleConfig(admin_apps.AdminConfig):
    default = False
    default_site = "sta_connector.site.ConsoleSite"


class StaConnectorConfig(AppConfig):
    name = "sta_connector"

    def ready(self) -> None:
        from backoffice.guards import guards
        from sta_connector.key_check import check_keys

        guards.append(check_keys)
        # The signal comes once for each app, and permissions exist only after an app's own turn.
        last = [config for config in apps.get_app_configs() if config.models_module][-1]
        post_migrate.connect(_set_up, sender=last)


def _set_up(**kwargs: Any) -> None:
    """`migrate` is all the set-up that a database needs."""
    from backoffice.jobs import install_schedules
    from backoffice.schema import lacks_migrations
    from sta_connector.jobs import JOBS
    from sta_connector.key_check import remember_keys
    from sta_connector.roles import install_roles
    from staws.file_types import add_known_types

    if lacks_migrations():
        return  # only part of the way
    remember_keys()
    add_known_types()
    install_roles()
    install_schedules(JOBS)
