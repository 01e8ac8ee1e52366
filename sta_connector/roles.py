"""The four roles. Code owns their permissions, and `migrate` sets them. A new app adds its own below."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from django.contrib.auth.models import Group, Permission
from django.utils.translation import gettext_lazy as _

ADMINISTRATOR = "administrator"

SEE = [
    "deadlines.view_*",
    "outbound.view_*",
    "inbound.view_*",
    "retries.view_retryitem",
    "staws.view_*",
    "config_overrides.view_*",
    "backoffice.view_*",
]
READ_CONTENT = ["outbound.download_outboundfile", "inbound.download_inboundfile"]
OPERATE = [
    *(f"outbound.{verb}_outboundfile" for verb in ("add", "pause", "cancel", "requeue", "dismiss", "clear", "attach")),
    "deadlines.*",
    "inbound.fetch_inboundfile",
    "inbound.rescan_mailbox",
    "retries.*_retryitem",
    "staws.pause_*",
    "backoffice.acknowledge_alert",
]
# Cancelling is how an approver says no.
APPROVE = ["outbound.approve_outboundfile", "outbound.cancel_outboundfile"]
ADMINISTER = [
    *(f"{app}.*" for app in ("deadlines", "outbound", "inbound", "retries", "staws", "config_overrides", "backoffice")),
    *(f"auth.{verb}_user" for verb in ("view", "add", "change")),
    "sta_connector.*_apitoken",
]


@dataclass(frozen=True)
class Role:
    label: object
    summary: object
    permissions: list[str]  # patterns of app.codename


ROLES = {
    "viewer": Role(_("Viewer"), _("sees what happens, changes nothing and reads no content"), SEE),
    "operator": Role(_("Operator"), _("sends, receives and looks after files"), SEE + READ_CONTENT + OPERATE),
    "approver": Role(
        _("Approver"), _("reads other people's files, and approves or cancels them"), SEE + READ_CONTENT + APPROVE
    ),
    ADMINISTRATOR: Role(_("Administrator"), _("does all that, and manages accounts, settings and users"), ADMINISTER),
}


def install_roles() -> None:
    rows = Permission.objects.values_list("content_type__app_label", "codename", "pk")
    known = {f"{app}.{codename}": pk for app, codename, pk in rows}
    for name, role in ROLES.items():
        granted = [pk for each, pk in known.items() if any(fnmatchcase(each, pattern) for pattern in role.permissions)]
        Group.objects.get_or_create(name=name)[0].permissions.set(granted)
