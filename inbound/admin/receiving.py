"""What an account's page says and offers about receiving."""

from datetime import date
from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.columns import Column
from backoffice.admin.tasks import Done, Task, WordsField
from backoffice.filters import DayField
from backoffice.wording import brasilia, digits, say
from inbound.choices import choose, describe_choice, history
from inbound.mailboxes import rescan
from inbound.models import Choice, Mailbox
from staws.admin.accounts import AccountAdmin
from staws.models import Account


class ChoiceForm(forms.Form):
    systems = WordsField(label=_("Systems"), required=False, help_text=_("Like SCR, JUD."))
    file_types = WordsField(label=_("File types"), required=False, help_text=_("Like AJUD301."))
    everything = forms.BooleanField(label=_("Download every file instead"), required=False)
    hand_on_earlier = forms.BooleanField(label=_("Files from before this choice trigger callbacks too"), required=False)


class RescanForm(forms.Form):
    since = DayField(label=_("From"), help_text=_("Like 31/01/2027."))


def _choice(account: Account) -> Choice:
    return next(iter(history(account)), Choice())


def _last_listing(account: Account) -> str:
    mailbox = Mailbox.objects.filter(account=account).first()
    return f"{brasilia(mailbox.polled_at)} {say(mailbox.error)}".strip() if mailbox else ""


def _choose(account: Account, **fields: Any) -> Done:
    count = digits(choose(account=account, **fields))
    return Done(gettext("Saved. Files already listed that were queued: %(count)s.") % {"count": count})


def _rescan(account: Account, *, since: date, by: str) -> Done:
    rescan(account=account, since=since, by=by)
    return Done(gettext("The workers will list its inbound files again."))


AccountAdmin.extend(
    facts=[
        Column("receives", _("Downloads unasked"), lambda account: capfirst(say(describe_choice(_choice(account))))),
        Column("polled_at", _("Inbound files last listed"), _last_listing),
    ],
    tasks=[
        Task[Account](
            name="receive",
            label=_("Choose what it downloads"),
            permission="inbound.choose_mailbox",
            form=ChoiceForm,
            intro=_(
                "Responses to our filings are always downloaded. Downloading marks a file as received at STA, "
                "for colleagues and other tools too. Matching files that wait at STA are downloaded at once."
            ),
            initial=lambda account: forms.model_to_dict(_choice(account), ["systems", "file_types", "everything"]),
            overwrites=True,
            run=_choose,
        ),
        Task[Account](
            name="rescan",
            label=_("Rescan"),
            permission="inbound.rescan_mailbox",
            form=RescanForm,
            intro=_("List its inbound files again from a day. What was received before is not received again."),
            run=_rescan,
        ),
    ],
)
