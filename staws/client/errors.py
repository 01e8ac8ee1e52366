from enum import Enum, auto

from backoffice.phrases import Phrase, Refusal, phrase


class Failure(Enum):
    """What failed, which decides who pays for it."""

    FILE = auto()  # STA refused this, and would again
    ATTEMPT = auto()  # this request came to nothing; another may not
    LINK = auto()  # STA is out of reach, or asks us to slow down
    LOGIN = auto()


class StaError(Refusal):
    def __init__(self, failure: Failure, why: Phrase, *, status: int = 0, description: str = "") -> None:
        super().__init__(why)
        self.failure, self.status, self.description = failure, status, description


def garbled(status: int = 200) -> StaError:
    why = phrase("The reply (HTTP {status}) was not STA's; a proxy may have answered in its place.", status=status)
    return StaError(Failure.ATTEMPT, why, status=status)


def from_reply(status: int, description: str | None, *, has_body: bool) -> StaError:
    """`description` is from STA's own error body, without which no status proves that STA refused anything."""
    if status == 401:
        failure, why = Failure.LOGIN, phrase("STA refused the user or the password.")
    elif status == 429 or "por minuto excedido" in (description or "").lower():
        failure, why = Failure.LINK, phrase("STA asks for fewer requests: {words}", words=description or status)
    elif description is None and has_body:
        return garbled(status)
    elif description is None:
        failure, why = Failure.ATTEMPT, phrase("STA answered HTTP {status}, and gave no reason.", status=status)
    elif 400 <= status < 500 and status != 408:
        failure, why = Failure.FILE, phrase("STA refused: {words}", words=description)
    else:
        failure, why = Failure.ATTEMPT, phrase("STA failed (HTTP {status}): {words}", status=status, words=description)
    return StaError(failure, why, status=status, description=description or "")
