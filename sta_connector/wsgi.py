from collections.abc import Iterable
from wsgiref.types import InputStream, StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

SILENT_SECONDS = 120

_django = get_wsgi_application()


class WholeBody:
    """A body that ends early is an error. Left alone it reads as complete, and half a file would go to BCB."""

    def __init__(self, stream: InputStream) -> None:
        self._stream = stream

    # Django never asks for more than Content-Length has left.
    def read(self, size: int = -1) -> bytes:
        return self._whole(self._stream.read(size), size)

    def readline(self, size: int = -1) -> bytes:
        return self._whole(self._stream.readline(size), size)

    @staticmethod
    def _whole(data: bytes, asked: int) -> bytes:
        if asked and not data:
            raise ConnectionError("The request's body ended before its Content-Length.")
        return data


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if connection := environ.get("gunicorn.socket"):
        connection.settimeout(SILENT_SECONDS)  # or each client that vanishes keeps one of the few threads for good
    environ["wsgi.input"] = WholeBody(environ["wsgi.input"])
    return _django(environ, start_response)
