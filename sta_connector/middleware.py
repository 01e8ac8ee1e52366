"""What the web refuses before any view runs."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.http.multipartparser import MultiPartParser
from django.urls import reverse
from django.utils.translation import gettext as _

from backoffice.guards import check_guards
from backoffice.phrases import Refusal, system_error
from backoffice.wording import say

type Handler = Callable[[HttpRequest], HttpResponseBase]


def guards(respond: Handler) -> Handler:
    """The web refuses a database of another environment, as commands and workers do."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            check_guards()
        except Refusal as refusal:
            return _refuse(request, say(refusal.why), 503)
        return respond(request)

    return middleware


class ExactNames(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str | None:
        """Django reads a name as HTML, which would make "saldos¬as.xml" of "saldos&notas.xml"."""
        return super().sanitize_file_name(file_name.replace("&", "&amp;"))


def uploads(respond: Handler) -> Handler:
    """The CSRF check stores a request's files on disk before any view asks who sent them."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        request.multipart_parser_class = ExactNames
        length = request.headers.get("Content-Length", "")
        large = length.isdecimal() and int(length) > settings.FILE_UPLOAD_MAX_MEMORY_SIZE
        if large and request.path.startswith(reverse("admin:index")):
            if not request.user.has_perm("outbound.add_outboundfile"):
                return _refuse(request, _("Log in with a role that may send files. Nothing was submitted."), 403)
            try:
                request.FILES  # noqa: B018 (reads the body)
            except OSError as error:
                words = _("The upload could not be stored (%(why)s). Nothing was submitted.")
                return _refuse(request, words % {"why": say(system_error(error))}, 507)
        return respond(request)

    return middleware


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """In place of Django's page for a failed CSRF check, which is written for developers."""
    return _refuse(
        request, _("This form has expired, so nothing was done. Go back, reload the page and try again."), 403
    )


def _refuse(request: HttpRequest, words: str, status: int) -> HttpResponse:
    if request.get_preferred_type(["text/plain", "application/json"]) == "application/json":
        return JsonResponse({"errors": [words]}, status=status)
    return HttpResponse(words, status=status, content_type="text/plain; charset=utf-8")
