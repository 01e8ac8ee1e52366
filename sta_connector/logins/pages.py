"""The login page, and the page that asks for a code or sets up the app that makes them."""

import base64
import textwrap
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import segno
from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.forms import AdminAuthenticationForm, AdminPasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django_otp.plugins.otp_totp.models import TOTPDevice, default_key

from backoffice.admin.pages import draw
from backoffice.admin.tasks import Done
from backoffice.phrases import Refusal, phrase
from backoffice.wording import say
from sta_connector.logins import codes
from sta_connector.logins.sessions import admit, await_code, waiting_user
from sta_connector.logins.trail import find_user, note

OFFERED_KEY = "offered_key"
FEW_CODES = 3


class LoginForm(AdminAuthenticationForm):
    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        return user.username if (user := find_user(typed)) else typed

    def get_invalid_login_error(self) -> forms.ValidationError:
        if not getattr(self.request, "axes_locked_out", False):
            return forms.ValidationError(gettext("The username or the password is wrong."))
        words = gettext("Too many wrong passwords. Wait %(minutes)s minutes, or ask an administrator to unlock you.")
        return forms.ValidationError(words % {"minutes": settings.AXES_COOLOFF_TIME.seconds // 60})


class OwnPasswordForm(AdminPasswordChangeForm):
    @transaction.atomic
    def save(self, commit: bool = True) -> Any:
        user: Any = super().save(commit)
        note("user.password", user, phrase("{name} changed their password.", name=user), None, by=user.username)
        return user


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Code"), max_length=40, widget=forms.TextInput({"autocomplete": "one-time-code", "autofocus": True})
    )


class Login(LoginView):
    form_class = LoginForm
    template_name = "admin/login.html"
    next_page = "admin:index"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if admin.site.has_permission(request):
            return HttpResponseRedirect(self.get_success_url())
        return super().get(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        page = {"title": gettext("Log in"), "app_path": self.request.get_full_path()}
        return super().get_context_data(**kwargs) | admin.site.each_context(self.request) | page

    def form_valid(self, form: Any) -> HttpResponse:
        if not (settings.STA_TWO_STEP_REQUIRED or codes.device_of(form.get_user())):
            return super().form_valid(form)
        await_code(self.request, form.get_user())
        return HttpResponseRedirect(f"{reverse('admin:two_step')}?{urlencode({'next': self.get_success_url()})}")


@never_cache
@sensitive_post_parameters()
def two_step(request: HttpRequest) -> HttpResponse:
    inside = request.user if isinstance(request.user, User) and admin.site.has_permission(request) else None
    onward = Login(request=request).get_success_url()
    if not (user := inside or waiting_user(request)):
        return HttpResponseRedirect(f"{reverse('admin:login')}?{urlencode({'next': onward})}")
    if not codes.device_of(user):
        return _enrol(request, user, onward)
    return _renew(request, user, onward) if inside else _prove(request, user, onward)


def _enrol(request: HttpRequest, user: User, onward: str) -> HttpResponse:
    # Each session is offered its own key, so whoever looked at this page earlier does not hold the one enrolled.
    key = request.session.setdefault(OFFERED_KEY, default_key())

    def enrol(code: str) -> HttpResponse:
        recovery = codes.enrol(user=user, key=key, code=code, request=request)
        del request.session[OFFERED_KEY]
        admit(request, user)
        return _show(request, recovery, onward)

    offered = TOTPDevice(user=user, key=key)
    return _ask(
        request,
        enrol,
        intro=gettext("Scan this with an authenticator app, or type in the key. Then enter the code that it shows."),
        label=gettext("Set up"),
        qr=segno.make(offered.config_url).svg_data_uri(scale=4, light="#fff"),
        key=" ".join(textwrap.wrap(base64.b32encode(offered.bin_key).decode(), 4)),
    )


def _prove(request: HttpRequest, user: User, onward: str) -> HttpResponse:
    def prove(code: str) -> HttpResponse:
        codes.check_code(user=user, code=code, request=request)
        admit(request, user)
        if (left := codes.recovery_codes_left(user)) <= FEW_CODES:
            words = gettext("Recovery codes left: %(count)s. Make new ones under Two-step login.")
            messages.warning(request, words % {"count": left})
        return HttpResponseRedirect(onward)

    intro = gettext("Enter the code from your authenticator app, or one of your recovery codes.")
    return _ask(request, prove, intro=intro, label=gettext("Log in"))


def _renew(request: HttpRequest, user: User, onward: str) -> HttpResponse:
    def renew(code: str) -> HttpResponse:
        codes.check_code(user=user, code=code, request=request)
        return _show(request, codes.renew_recovery_codes(user=user, request=request), onward)

    intro = gettext("Two-step login is on. Recovery codes left: %(count)s. To replace them, enter a code.")
    intro %= {"count": codes.recovery_codes_left(user)}
    return _ask(request, renew, intro=intro, label=gettext("Make new recovery codes"))


def _ask(request: HttpRequest, take: Callable[[str], HttpResponse], **page: Any) -> HttpResponse:
    form = CodeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return take(form.cleaned_data["code"])
        except Refusal as refusal:
            form.add_error(None, say(refusal.why))
            form.data = {}  # a refused code may still be a good one
    page |= {"title": gettext("Two-step login"), "form": form, "back": reverse("admin:index")}
    return draw(request, "logins/code.html", **page)


def _show(request: HttpRequest, recovery: list[str], onward: str) -> HttpResponse:
    words = gettext("Each of these codes logs you in once without the app. Keep them apart from your phone.")
    done = Done(words, secret="\n".join(recovery))
    return draw(request, "console/secret.html", title=gettext("Recovery codes"), done=done, back=onward)
