"""The files submitted in a period: counts by status, and the chart's geometry."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from itertools import count, pairwise

from django.utils import dateformat, timezone
from django.utils.translation import gettext_lazy as _

from backoffice.wording import digits
from outbound.models import OutboundFile
from outbound.statuses import IN_LINE, Status
from outbound.totals import submitted_between
from sta_connector.dashboard.concern import list_url
from sta_connector.dashboard.periods import Period

# From the bottom of a bar up. Failures lie on the axis, where bars are easiest to compare.
SERIES = [
    ("bad", Status.FAILED.label, [Status.FAILED]),
    ("good", Status.COMPLETED.label, [Status.COMPLETED]),
    ("busy", _("On their way"), [*IN_LINE, Status.UPLOADED, Status.PROCESSING]),
    ("idle", _("Paused or cancelled"), [Status.PAUSED, Status.CANCELLED]),
]
GRID_STEPS = 4
# One failure among a million files must still be seen. Like every length here, it is a percentage of the plot.
LEAST_HEIGHT = 1.5


@dataclass(frozen=True)
class Tile:
    status: Status
    files: int
    url: str


@dataclass(frozen=True)
class Segment:
    tone: str
    y: float
    height: float


@dataclass(frozen=True)
class Bar:
    x: float
    tick: str
    summary: str
    url: str
    segments: list[Segment]


@dataclass(frozen=True)
class History:
    files: int
    tiles: list[Tile]
    bars: list[Bar]
    bar_width: float
    grid: list[tuple[float, int]]
    series = SERIES


def of_period(period: Period) -> History:
    edges = period.edges(timezone.localdate())
    spans = submitted_between(edges)
    step = grid_step(max(span.total() for span in spans))
    width, bars = 100 / len(spans), []
    for number, ((start, end), span) in enumerate(zip(pairwise(edges), spans, strict=True)):
        name = dateformat.format(start, period.tick)
        parts = [(tone, label, files) for tone, label, of in SERIES if (files := sum(span[status] for status in of))]
        days = {"since": f"{start:%d/%m/%Y}", "until": f"{end - timedelta(days=1):%d/%m/%Y}"}
        bars.append(
            Bar(
                x=round(number * width, 3),
                tick="" if (len(spans) - 1 - number if period.whole_days else number) % period.tick_every else name,
                summary="\n".join([name, *(f"{label}: {digits(files)}" for _tone, label, files in parts)]),
                url=list_url(OutboundFile, **days) if parts and period.whole_days else "",
                segments=_stacked([(tone, files) for tone, _label, files in parts], step * GRID_STEPS),
            )
        )
    whole, since = sum(spans, Counter[str]()), f"{edges[0]:%d/%m/%Y}"
    tiles = [Tile(status, whole[status], list_url(OutboundFile, status=status, since=since)) for status in Status]
    grid = [(100 - 100 * line / GRID_STEPS, step * line) for line in range(GRID_STEPS + 1)]
    return History(whole.total(), tiles, bars, round(width, 3), grid)


def grid_step(tallest: int) -> int:
    """The least round number whose grid holds the tallest bar."""
    steps = (digit * int(10**power) for power in count() for digit in (1, 2, 3, 5))
    return next(step for step in steps if step * GRID_STEPS >= tallest)


def _stacked(parts: list[tuple[str, int]], top: int) -> list[Segment]:
    y, segments = 100.0, []
    for tone, files in parts:
        height = max(LEAST_HEIGHT, 100 * files / top)
        y -= height
        segments.append(Segment(tone, round(y, 2), round(height, 2)))
    return segments
