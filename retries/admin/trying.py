"""Test an endpoint, or replay what failed. Operators cannot see endpoints, so the retry queue offers these too."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from backoffice.admin.tasks import Done, ReasonForm, Task
from backoffice.wording import digits
from retries.endpoints import replay_failed, send_test
from retries.models import Endpoint
from retries.operations import RETRY_NOW


class WhichEndpointForm(forms.Form):
    endpoint = forms.ModelChoiceField(Endpoint.objects.all(), label=_("Endpoint"))


class ReplayForm(WhichEndpointForm, ReasonForm):
    field_order = ["endpoint"]


def _test(endpoint: Endpoint, *, by: str) -> Done:
    return Done(gettext("A test event was queued."), send_test(endpoint=endpoint, by=by))


def _replay(endpoint: Endpoint, *, by: str, reason: str) -> Done:
    count = digits(replay_failed(endpoint=endpoint, by=by, reason=reason).done)
    return Done(gettext("Deliveries queued to be tried now: %(count)s.") % {"count": count})


TEST = Task[Any](name="test", label=_("Send a test event"), permission=RETRY_NOW.permission, form=forms.Form, run=_test)
REPLAY = Task[Any](
    name="replay",
    label=_("Replay all that failed"),
    permission=RETRY_NOW.permission,
    intro=_("Every delivery to this endpoint that has failed, and was not discarded, is tried now."),
    run=_replay,
)
FROM_THE_QUEUE = [replace(TEST, form=WhichEndpointForm), replace(REPLAY, form=ReplayForm)]
