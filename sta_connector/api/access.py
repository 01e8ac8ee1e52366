"""Who is calling, and what they may touch."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from backoffice.filters import fold
from backoffice.operations import Operation, perform
from inbound.models import InboundFile
from sta_connector.api.tokens import find_token
from sta_connector.models import ApiToken, Scope
from staws.accounts import with_sisters
from staws.models import Account


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        return find_token(token)


@dataclass
class Caller:
    token: ApiToken

    @property
    def by(self) -> str:
        return f"api:{self.token.owner.get_username()}"

    @cached_property
    def accounts(self) -> list[Account]:
        return list(self.token.accounts.all())

    def theirs[M: Model](self, rows: QuerySet[M]) -> QuerySet[M]:
        return rows.filter(account__in=with_sisters(*self.accounts) if rows.model is InboundFile else self.accounts)

    def get[M: Model](self, rows: QuerySet[M], pk: str) -> M:
        """Another account's file is as absent as one that never was."""
        row = self.theirs(rows).select_related("account").filter(pk=pk.lower()).first() if pk.isprintable() else None
        if row is None:
            raise HttpError(404, "There is no such file in this token's accounts.")
        return row

    def act[M: Model](self, operation: Operation[M], pk: str, reason: str) -> M:
        rows = operation.model._default_manager.all()
        for done, words in perform(operation, ids=[self.get(rows, pk).pk], by=self.by, reason=reason).lines():
            if not done:
                raise HttpError(409, str(words))
        return self.get(rows, pk)

    def account(self, name: str | None) -> Account:
        found = [a for a in self.accounts if not name or fold(a.name) == fold(name.strip())]
        if len(found) != 1:
            raise HttpError(
                403 if name else 422, f"Name one of this token's accounts: {', '.join(map(str, self.accounts))}."
            )
        return found[0]


def allowed(request: HttpRequest, scope: Scope, permission: str) -> Caller:
    token: ApiToken = request.auth  # type: ignore[attr-defined]
    if scope not in token.scopes:
        raise HttpError(403, f"This token lacks the permission “{scope}”.")
    if not token.owner.has_perm(permission):
        raise HttpError(403, f"This token's owner lacks the permission {permission}.")
    caller = Caller(token)
    if name := request.GET.get("account"):
        caller.account(name)  # a filter's own refusal would name every account
    return caller
