"""Prometheus metrics. All come from the database, so every node gives the same figures."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from django.db.models import Count, Max, Min
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from backoffice.jobs import running
from backoffice.models import Alert, Heartbeat
from config_overrides.catalog import MAX_TRANSFERS, QUERIES_PER_MINUTE
from inbound.models import InboundFile
from inbound.models import Status as InboundStatus
from outbound.models import OutboundFile
from outbound.statuses import IN_LINE, Status
from outbound.totals import by_status, failure_groups
from retries.models import OPEN, RetryItem
from sta_connector.jobs import JOBS
from staws.budget import spent_by_institution
from staws.models import Account, Institution
from staws.slots import held_by_institution


def _gauge(
    name: str, what: str, label: str, values: Mapping[str, float] | Iterable[tuple[str, float]]
) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"sta_{name}", what, labels=[label])
    for key, value in dict(values).items():
        gauge.add_metric([str(key)], value)
    return gauge


def _age(moment: datetime | None) -> float:
    return (timezone.now() - moment).total_seconds() if moment else 0


class Metrics(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._files()
        yield from self._machinery()

    def _files(self) -> Iterator[GaugeMetricFamily]:
        counts = {status: files for status, (files, _size) in by_status().items()}
        yield _gauge("outbound_files", "Outbound files, verdicts included.", "status", counts)
        yield GaugeMetricFamily("sta_backlog_files", "Files still to be sent.", sum(counts[s] for s in IN_LINE))
        oldest: dict[str, float] = {
            status: _age(OutboundFile.objects.filter(status=status).aggregate(at=Min("created_at"))["at"])
            for status in (*IN_LINE, Status.UPLOADED, Status.PROCESSING)
        }
        yield _gauge("oldest_file_age_seconds", "Since the oldest file was submitted.", "status", oldest)
        causes = Counter[str]()
        for group in failure_groups():
            causes[group.cause] += group.files
        yield _gauge("failed_files", "Failed files that nobody has dismissed.", "cause", causes)
        unreceived = [status for status in InboundStatus.values if status != InboundStatus.RECEIVED]
        inbound = InboundFile.objects.filter(status__in=unreceived, dismissed=False).values_list("status")
        waiting = dict.fromkeys(unreceived, 0) | dict(inbound.annotate(count=Count("*")))
        yield _gauge("inbound_files", "Inbound files not received.", "status", waiting)
        items = dict(RetryItem.objects.filter(state__in=OPEN).values_list("state").annotate(count=Count("*")))
        yield _gauge("retry_items", "Open items of the retry queue.", "state", dict.fromkeys(map(str, OPEN), 0) | items)

    def _machinery(self) -> Iterator[GaugeMetricFamily]:
        idle = dict.fromkeys(Institution.objects.values_list("pk", flat=True), 0)
        yield _gauge("slots_in_use", "Transfer slots held.", "institution", idle | held_by_institution())
        yield GaugeMetricFamily("sta_slots_limit", "Transfer slots of an institution.", MAX_TRANSFERS())
        yield _gauge("queries_in_window", "Queries in the last minute.", "institution", idle | spent_by_institution())
        yield GaugeMetricFamily("sta_queries_limit", "Queries a minute of an institution.", QUERIES_PER_MINUTE())
        active = {account.name: account.state == Account.State.ACTIVE for account in Account.objects.all()}
        yield _gauge("account_up", "1 if the account is working.", "account", active)
        alive = running()
        # The label is not `job`, which Prometheus keeps for the scrape's own name.
        yield _gauge(
            "job_up", "1 if some node runs the job.", "name", {j.name: j.name in alive for j in JOBS if not j.daily}
        )
        beats = Heartbeat.objects.values_list("job").annotate(Max("beat_at"))
        yield _gauge(
            "job_heartbeat_age_seconds", "Since the job last showed life.", "name", {j: _age(at) for j, at in beats}
        )
        yield _gauge(
            "alerts_open", "Open alerts.", "kind", Alert.objects.open().values_list("kind").annotate(count=Count("*"))
        )
