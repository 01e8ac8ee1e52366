from django import forms
from django.contrib import admin
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.console import ConsoleAdmin
from backoffice.admin.pages import Notice
from backoffice.admin.tasks import Done, Task
from backoffice.wording import badge, say
from staws.accounts import add_account, set_password, subject_of
from staws.admin.pausing import pausing, why_paused
from staws.login_check import check_login
from staws.models import Account


class PasswordForm(forms.Form):
    password = forms.CharField(
        label=_("Sisbacen password"),
        max_length=200,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("It is stored encrypted, and never shown again."),
    )


class AccountForm(PasswordForm):
    name = forms.CharField(label=_("Name"), help_text=_("What your team calls this login."))
    user = forms.CharField(
        label=_("Sisbacen user"),
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text=_("Like 12345/0001.name. It must be authorised for service PSTA300 in this environment."),
    )
    field_order = ["name", "user", "password"]


def _add(**fields: str) -> Done:
    return Done(gettext("The account was added."), add_account(**fields))


def _replace_password(account: Account, *, password: str, by: str) -> Done:
    set_password(account=account, password=password, by=by)
    return Done(gettext("The password was replaced."))


def _test(account: Account, *, by: str, reason: str) -> Done:
    check_login(account=account, by=by)
    return Done(gettext("STA accepted the login."))


def standstill(account: Account) -> Notice | None:
    """Why the account makes no requests, if it makes none."""
    match account.state:
        case Account.State.HALTED:
            words = gettext("Account %(name)s is halted until an administrator replaces its password.")
            return Notice("bad", [words % {"name": account}, say(account.trouble)])
        case Account.State.PAUSED:
            return Notice("warn", [why_paused(account), gettext("Nothing is sent or asked until it is resumed.")])
        case Account.State.ROTATING:
            words = gettext("Account %(name)s is changing its password at BCB. Its work goes on once that is settled.")
            return Notice("warn", [words % {"name": account}])
        case Account.State.WAITING:
            words = gettext("Account %(name)s cannot reach STA. Its work goes on by itself once STA answers.")
            return Notice("warn", [words % {"name": account}, say(account.trouble)])
    return None


@admin.register(Account)
class AccountAdmin(ConsoleAdmin[Account]):
    ordering = ["name"]
    list_display = ["name", "user", "badge", "proved_at", "reason"]
    facts = ["user", "institution", "created_at", "proved_at", "password_expires_on", "halted_at", "down_since"]
    list_tasks = [Task(name="add", label=_("Add account"), permission="staws.add_account", form=AccountForm, run=_add)]
    tasks = [
        Task(
            name="test",
            label=_("Test the login"),
            permission="staws.change_account",
            applies=lambda account: not (account.halted_at or account.paused_at),
            asks=False,
            run=_test,
        ),
        Task(
            name="password",
            label=_("Replace the password"),
            permission="staws.change_account",
            form=PasswordForm,
            intro=_("Give the password that Sisbacen has now. This does not change it at BCB."),
            run=_replace_password,
        ),
        *pausing("staws.pause_account", _("A paused account sends nothing, follows nothing and receives nothing.")),
    ]

    @admin.display(description=_("state"))
    def badge(self, row: Account) -> str:
        return badge(row.state, row.state.label)

    @admin.display(description=_("reason"))
    def reason(self, account: Account) -> str:
        return say(account.trouble) or why_paused(account)

    def subject(self, row: Account) -> str:
        return subject_of(row)

    def find_subject(self, request: object, subject: str) -> Account | None:
        return next((account for account in Account.objects.all() if subject_of(account) == subject), None)

    def notice(self, row: Account) -> Notice | None:
        return standstill(row)

    def changing(self, row: Account) -> bool:
        return row.state in {Account.State.UNTESTED, Account.State.WAITING, Account.State.ROTATING}
