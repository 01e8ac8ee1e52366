"""Use the admin as a person with a role would."""

import html
import re

from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils.html import strip_tags

from backoffice.admin.pages import url_of
from backoffice.phrases import phrase
from outbound.models import OutboundFile
from outbound.moves import fail, move
from outbound.statuses import Cause, Status

LOGIN_PASSWORD = "a long test password"


def person(role, name=None):
    user = User.objects.create_user(name or role, password=LOGIN_PASSWORD, is_staff=True)
    user.groups.set([Group.objects.get(name=role)] if role != "nobody" else [])
    return user


def session(role, name=None):
    client = Client()
    client.force_login(User.objects.filter(username=name or role).first() or person(role, name))
    return client


def words(response):
    """The page's text, as it reads."""
    return " ".join(html.unescape(strip_tags(response.text.replace("<", " <"))).split())


def buttons(response):
    """Those of a row's page."""
    bar = re.search(r'id="buttons".*?</div>', response.text, re.DOTALL)[0]
    return re.findall(r'class="btn[^>]*>([^<]+)<', bar)


def listed(response):
    return [str(row) for row, _url, _cells in response.context["rows"]]


def preview(client, model, action, *rows, query=""):
    """With no rows, it is for all that match."""
    chosen = {"_selected_action": [row.pk for row in rows]} if rows else {"select_across": "1"}
    return client.post(f"{url_of(model, action)}?{query}", chosen, follow=True)


def confirm(client, shown, reason="because"):
    form = {"preview": shown.context["preview"].pk, "reason": reason}
    return client.post(shown.wsgi_request.get_full_path(), form, follow=True)


def failed(file, cause=Cause.ATTEMPTS, **columns):
    move(file, Status.UPLOADING, phrase("Sending."))
    fail(file, cause, phrase("It went wrong."), **columns)
    return OutboundFile.objects.get(pk=file.pk)
