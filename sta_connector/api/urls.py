from django import db
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.urls import path
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError

from backoffice.phrases import Refusal
from sta_connector.api import files, received, uploads
from sta_connector.api.access import Bearer
from sta_connector.api.problems import NO_DATABASE, problem

api = NinjaAPI(
    title="STA Connector", version="1", auth=Bearer(), urls_namespace="api", docs=Swagger({"validatorUrl": None})
)
api.add_router("/files", files.router)
api.add_router("/received", received.router)
urlpatterns = [path("", api.urls)]


def _explain(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    match error:
        case AuthenticationError():
            return problem(401, "Send a token that is in force, as “Authorization: Bearer TOKEN”.")
        case HttpError():
            return problem(error.status_code, str(error))
        case ValidationError():
            return problem(422, " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors))
        case UnreadablePostError():
            return problem(400, uploads.CUT)
        case db.Error():
            return problem(503, NO_DATABASE)
    return problem(422, str(error))


for _kind in (HttpError, ValidationError, Refusal, UnreadablePostError, db.OperationalError):
    api.add_exception_handler(_kind, _explain)
