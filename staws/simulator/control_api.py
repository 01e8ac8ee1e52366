"""The controls over HTTP: `POST /_simulator/METHOD` with the arguments as a JSON object. Bytes are base64."""

import base64
import json

from .exchange import Exchange
from .messages import Reply, plain

PREFIX = "/_simulator/"
CONTROLS = (
    *("configure", "add_user", "password_of", "add_inbound", "generate_inbound", "withdraw", "file_by_hand"),
    *("set_state", "advance", "content", "fail_next", "ledger"),
)
MAX_BODY = 256 * 2**20


def answer(simulator: object, exchange: Exchange) -> Reply:
    name = exchange.path.removeprefix(PREFIX)
    # With no login, the host and the media type are what keep a web page in a local browser out.
    if exchange.headers.get("host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
        return _json(403, {"error": "The controls answer only at 127.0.0.1 or localhost."})
    if name not in CONTROLS:
        return _json(404, {"error": f"The controls are {', '.join(CONTROLS)}."})
    is_reading = exchange.method == "GET" and name == "ledger"
    if not is_reading and (exchange.method, exchange.media_type) != ("POST", "application/json"):
        return _json(400, {"error": "POST the arguments as application/json."})
    if exchange.length > MAX_BODY:
        return _json(413, {"error": "The request is over 256 MiB. For a large file, use generate_inbound."})
    try:
        arguments = {**json.loads(b"".join(exchange.body()) or b"{}")}
        if "content" in arguments:
            arguments["content"] = base64.b64decode(arguments["content"], validate=True)
        result = getattr(simulator, name)(**arguments)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        return _json(400, {"error": str(error)})
    return _json(200, base64.b64encode(result).decode() if isinstance(result, bytes) else result)


def _json(status: int, value: object) -> Reply:
    return plain(status, "application/json", json.dumps(value).encode())
