import multiprocessing
import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    os.umask(0o077)  # the database, the keys and the stored files are for the service's user alone
    multiprocessing.set_start_method("fork")  # as django-q2 does; any other starts a helper process on its import
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sta_connector.settings")
    if sys.argv[1:2] == ["demo"]:
        from sta_connector.demo.sandbox import enter_sandbox

        enter_sandbox()
    try:
        settings.INSTALLED_APPS  # noqa: B018 (Django would hide a bad setting behind "unknown command")
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line()
