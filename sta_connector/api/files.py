"""Outbound files."""

import hashlib
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Header, Query, Router, Status
from ninja.errors import HttpError

from backoffice.operations import Operation
from outbound.filters import OutboundFilter
from outbound.models import OutboundFile
from outbound.requeue import REQUEUE
from outbound.stop import CANCEL, PAUSE
from outbound.submit import Submission, submit
from outbound.summary import summary
from sta_connector.api import paging, schemas, uploads
from sta_connector.api.access import allowed
from sta_connector.api.problems import DOCUMENTED, problem
from sta_connector.models import Scope

router = Router(tags=["Outbound files"])
VIEW = "outbound.view_outboundfile"


@router.post(
    "", response={201: schemas.Submitted, 200: schemas.Submitted}, openapi_extra=DOCUMENTED | uploads.DOCUMENTED_BODY
)
def submit_files(
    request: HttpRequest,
    terms: Query[schemas.Terms],
    key: str = Header("", alias="Idempotency-Key"),  # type: ignore[type-arg]
) -> Status[dict[str, Any]] | HttpResponse:
    """Store files and queue them. A repeat with the same `Idempotency-Key` gives 200 and the first call's records."""
    caller = allowed(request, Scope.SUBMIT, "outbound.add_outboundfile")
    _check_options(request)
    submission = Submission(
        account=caller.account(terms.account),
        file_type=terms.type,
        by=caller.by,
        note=terms.note,
        recipients=terms.to,
        compress=terms.zip,
        allow_duplicate=terms.allow_duplicate,
        period=terms.period,
        together=terms.together,
        corrects=caller.get(OutboundFile.objects.all(), terms.corrects) if terms.corrects else None,
    )
    # By owner, not by token, so that a retry still counts as one after its token was replaced.
    key = key and f"api:{caller.token.owner_id}:{hashlib.sha256(key.encode()).hexdigest()}"
    receipts = list(submit(uploads.sources(request, name=terms.name, key=key), submission))
    refused = [
        {"name": each.name, "detail": str(each.refusal), "duplicate_of": each.earlier and each.earlier.pk}
        for each in receipts
        if each.refusal
    ]
    if len(refused) == len(receipts):
        status = 503 if any(r.passing for r in receipts) else 409 if any(r.earlier for r in receipts) else 422
        reasons = {str(each.refusal): each.name for each in reversed(receipts)}
        detail = " ".join(f"{name}: {why}" for why, name in reversed(reasons.items()))
        return problem(status, detail, refused=refused)
    created = any(each.file and not each.earlier for each in receipts)
    files = [summary(each.file) for each in receipts if each.file]
    return Status(201 if created else 200, {"files": files, "refused": refused})


def _check_options(request: HttpRequest) -> None:
    for name, values in request.GET.lists():
        if name not in schemas.Terms.model_fields:
            raise HttpError(422, f"There is no option named “{name}”.")
        if name != "to" and len(set(values)) > 1:
            raise HttpError(422, f"The option “{name}” is given twice.")
        if "\ufffd" in "".join(values):
            raise HttpError(422, f"The option “{name}” is not UTF-8 text.")


@router.get("", response=schemas.Files, openapi_extra=paging.documented(OutboundFilter))
def list_files(request: HttpRequest, page: Query[paging.Paging]) -> dict[str, Any]:
    files = allowed(request, Scope.READ, VIEW).theirs(OutboundFile.objects.all())
    return paging.page(request, page, OutboundFilter, files, newest_by="created_at", show=summary)


@router.get("/{id}", response=schemas.File, openapi_extra=DOCUMENTED)
def get_file(request: HttpRequest, id: str) -> dict[str, Any]:
    return summary(allowed(request, Scope.READ, VIEW).get(OutboundFile.objects.all(), id))


def _add_action(operation: Operation[OutboundFile]) -> None:
    @router.post(
        f"/{{id}}/{operation.name}",
        response=schemas.File,
        operation_id=f"{operation.name}_file",
        summary=str(operation.label),
        description="Gives 409, with the reason, where the action does not apply.",
        openapi_extra=DOCUMENTED,
    )
    def act(request: HttpRequest, id: str, reason: str = "") -> dict[str, Any]:
        return summary(allowed(request, Scope.CONTROL, operation.permission).act(operation, id, reason))


for _operation in (PAUSE, CANCEL, REQUEUE):
    _add_action(_operation)
