"""Lock-out, by django-axes. It goes by name, since behind a proxy or a NAT many people share an address."""

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from backoffice.events import event, record
from backoffice.filters import fold
from backoffice.phrases import Refusal, phrase
from sta_connector.logins.codes import throttled_devices
from sta_connector.logins.trail import subject_of


def _key(name: str) -> str:
    # Keyed, since what was typed may be a password. A name that is nobody's locks alike, so a lock reveals no user.
    return salted_hmac("sta_connector.lockout", fold(name.strip()), algorithm="sha256").hexdigest()


def counted_name(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    return _key((credentials or {}).get("username") or "")


def locked_page(request: HttpRequest, login_page: HttpResponse, credentials: object) -> HttpResponse:
    login_page.status_code = 429
    return login_page


def _attempts(user: User) -> QuerySet[AccessAttempt]:
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    found: QuerySet[AccessAttempt] = AccessAttempt.objects.filter(username=_key(user.username), attempt_time__gte=since)
    return found


def is_locked(user: User) -> bool:
    failures: int = _attempts(user).aggregate(all=Sum("failures_since_start", default=0))["all"]
    return failures >= settings.AXES_FAILURE_LIMIT


def is_held_back(user: User) -> bool:
    """By wrong passwords or by wrong codes."""
    return is_locked(user) or bool(throttled_devices(user))


@transaction.atomic
def unlock(*, user: User, by: str, reason: str = "") -> None:
    if not is_held_back(user):
        raise Refusal(phrase("{name} is not locked out.", name=user))
    _attempts(user).delete()
    for device in throttled_devices(user):
        device.throttle_reset()
    record(event("user.unlocked", subject_of(user), phrase("{name} was unlocked.", name=user), by=by, reason=reason))
