"""Admin pages that belong to no one app, and the removal of those that must not exist."""

from importlib import import_module

from django.apps import apps
from django.contrib import admin

from sta_connector.admin import responses, tokens, users  # noqa: F401 (they register themselves)
from sta_connector.logins.pages import OwnPasswordForm

admin.site.password_change_form = OwnPasswordForm

# Whoever could edit a schedule could run any Python function, and a device's page shows its key.
for _app in map(apps.get_app_config, ("django_q", "otp_totp", "otp_static")):
    import_module(f"{_app.name}.admin")
    admin.site.unregister(filter(admin.site.is_registered, _app.get_models()))
