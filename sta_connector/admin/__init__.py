"""Admin pages that belong to no one app, and the removal of those that must not exist."""

import django_q.admin  # noqa: F401 (registers what is removed below)
from django.apps import apps
from django.contrib import admin

from sta_connector.admin import logins, responses, users  # noqa: F401 (they register themselves)

# Whoever could edit a schedule could run any Python function.
admin.site.unregister(filter(admin.site.is_registered, apps.get_app_config("django_q").get_models()))
