"""What to do with an installation that has no account yet."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.utils.translation import gettext as _

from backoffice.admin.pages import url_of
from backoffice.jobs import running
from sta_connector.dashboard.concern import Link
from staws.models import Account


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    command: str
    action: Link | None = None
    done: bool = False


def steps(request: HttpRequest) -> list[Step]:
    may_add = request.user.has_perms(["staws.view_account", "staws.add_account"])
    return [
        Step(
            _("Add an account"),
            _("It is the Sisbacen login with which files are sent and received. An administrator adds it."),
            "sta-connector account add NAME --user USER",
            Link(_("Add an account"), url_of(Account, "add")) if may_add else None,
        ),
        Step(
            _("Start the workers"),
            _("They send files, follow them to a verdict and fetch BCB's responses."),
            "sta-connector serve",
            done=bool(running()),
        ),
        Step(
            _("Send a file"),
            _("Upload it under Outbound files, or submit it at the command line. This page then follows it."),
            "sta-connector submit --type TYPE FILE",
        ),
    ]
