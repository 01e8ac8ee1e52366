"""Everything adjustable. Each field is also a command-line flag, and may be set while the simulator runs."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, get_args, get_type_hints

FAULTS = ("lose_reply", "cut", "html", "error", "stall", "ignore_range", "throttle")


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(kw_only=True)
class Options:
    # The link
    latency: float = option(0, "seconds added to each request")
    connect_latency: float = option(0, "seconds added to the first request of a connection")
    bandwidth: float = option(0, "bytes a second on each connection, both ways; 0 is no cap")

    # Limits
    max_transfers: int = option(10, "uploads and downloads that an institution may have open")
    queries_per_minute: int = option(120, "queries that an institution may make in any window")
    commands_per_minute: int = option(10, "changes of situation that an institution may make in any window")
    window_seconds: float = option(60, "length of that window")
    silent_seconds: float = option(30, "silence after which a transfer no longer counts as open")
    max_file_size: int = option(32 * 2**30, "largest file, in bytes")
    page_size: int = option(1000, "available files on a page")
    password_days: int = option(90, "days that a password lasts")

    # What becomes of a file
    first_protocol: int = option(0, "lowest protocol number; 0 derives it from the time, so restarts reuse none")
    verdict_seconds: float = option(2, "seconds from the last byte to the final state")
    respond: Literal["rejected", "all", "never"] = option("rejected", "which verdicts get a response file")
    refused_types: set[str] = field(default_factory=set, metadata={"help": "types that no user may send (403)"})
    unknown_types: set[str] = field(default_factory=set, metadata={"help": "types that do not exist (400)"})
    stuck_types: set[str] = field(default_factory=set, metadata={"help": "types that stay at state 20"})
    unreceivable_types: set[str] = field(
        default_factory=set, metadata={"help": "types that no user may download (403)"}
    )

    # Faults
    outage: bool = option(False, "drop every connection without answering")
    seed: int = option(0, "seed of the random faults")
    lose_reply: float = option(0, "share of requests that are acted on, then dropped unanswered")
    cut: float = option(0, "share of requests dropped halfway through their body, or else their reply's")
    html: float = option(0, "share of requests that get a proxy's page under a random status, 200 included")
    error: float = option(0, "share of requests that get a 500 or 503")
    stall: float = option(0, "share of requests that go silent, then carry on if the client still waits")
    stall_seconds: float = option(60, "length of a stall")
    ignore_range: float = option(0, "share of range downloads that get a 200 and the whole file")
    throttle: float = option(0, "share of requests told that the query limit was exceeded")

    # What BCB's manual leaves open
    finished_put: Literal[200, 400, 403, 409, 410] = option(400, "answer to a PUT on a finished protocol")
    cancelled_put: Literal[400, 410] = option(400, "answer to a whole-file PUT on a cancelled protocol")
    keep_cut_part: bool = option(False, "keep the start of a part that was cut")
    cancelled_position: Literal["refused", "unchanged", "finished"] = option(
        "refused", "posicaoupload of a cancelled protocol"
    )
    empty_ranges: Literal["blank", "absent"] = option("blank", "RangesRecebidos when nothing has arrived")
    full_ranges: Literal["listed", "blank", "absent"] = option("listed", "RangesRecebidos when all has arrived")
    history_repeats: Literal["Estado", "Historico"] = option("Estado", "the element that repeats in a history")
    state_lag_seconds: float = option(0, "how long the current state stays at 20 after the history has moved on")
    skip_states: bool = option(False, "leave out states 15, 25 and 30")
    wrong_hash_state: Literal[55, 45] = option(55, "final state of a file whose hash is wrong")
    expiry_delay_seconds: float = option(0, "how long past its 48 hours a new protocol is cancelled")
    content_range: bool = option(True, "send Content-Range with a 206")
    encoding: Literal["UTF-8", "ISO-8859-1"] = option("UTF-8", "encoding of XML replies")
    reverse_elements: bool = option(False, "reverse the order of the children of Arquivo")
    next_query: Literal["after_result", "after_query"] = option("after_result", "meaning of DataHoraProximaConsulta")
    list_received: bool = option(True, "keep received files among the available ones")
    hide_unreceivable: bool = option(False, "leave unreceivable types out of the available files")
    echo_has_origin: bool = option(True, "show the echo of an ARQTEST as a response to it")
    past_max_transfers: Literal["400", "429", "503", "drop", "allow"] = option("400", "answer to a transfer too many")
    position_is_query: bool = option(True, "count posicaoupload as a query")
    protocol_is_command: bool = option(False, "count a protocol request as a command")
    lock_after: int = option(0, "wrong passwords in a row that lock a user; 0 is never")
    unauthorized_body: Literal["xml", "html", "empty"] = option("xml", "body of a 401")
    expired_password: Literal[400, 401, 403] = option(401, "answer to an expired password")
    change_expired_password: bool = option(True, "let an expired password use the password calls")
    password_rule: Literal["any", "nine_mixed", "six_to_eight"] = option("any", "what a new password must look like")

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, checked(name, value))


KINDS = get_type_hints(Options)


def checked(name: str, value: Any) -> Any:
    """The value as an option stores it. A typo must fail here, or a test would pass without its fault."""
    if name not in KINDS:
        raise ValueError(f"There is no option {name!r}.")
    kind = KINDS[name]
    if kind == set[str]:
        if isinstance(value, list | tuple | set | frozenset) and all(isinstance(item, str) for item in value):
            return {item.strip().upper() for item in value}
        expected = "a list of file types"
    elif kind is bool:
        if isinstance(value, bool):
            return value
        expected = "true or false"
    elif kind in (int, float):
        low, high = int(name == "page_size"), 1 if name in FAULTS else math.inf
        if isinstance(value, (int, kind)) and low <= value <= high and math.isfinite(value):
            return value
        expected = "from 0 to 1" if name in FAULTS else f"a {'whole ' * (kind is int)}number, {low} or more"
    else:
        for choice in get_args(kind):
            if str(choice) == str(value):
                return choice
        expected = f"one of {', '.join(map(str, get_args(kind)))}"
    raise ValueError(f"{name} must be {expected}, not {value!r}.")
