"""Copy the rows that we do not have yet. Nothing that is here already is changed, so a second run is harmless."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db import transaction
from django.db.models import Model

from backoffice import quick
from backoffice.events import event, record
from backoffice.operations import let_others_write
from backoffice.phrases import Phrase, Refusal, phrase
from config_overrides.models import ConfigOverride
from config_overrides.overrides import change, find
from inbound.models import ProcessedProtocol
from outbound.adopt import held
from outbound.models import Line, OutboundFile
from retries.models import RetryItem
from sta_connector.legacy import rows as convert
from sta_connector.legacy.source import Row, batches
from staws.file_types import find_type
from staws.models import Account

TABLES: list[tuple[type[Model], Callable[[Row], Any]]] = [
    # First, so that even an import that is cut short keeps these from being received again.
    (ProcessedProtocol, convert.processed_protocol),
    (OutboundFile, convert.outbound_file),
    (RetryItem, convert.retry_item),
]


@dataclass
class Import:
    url: str
    account: Account
    by: str
    dry_run: bool
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by table, and: copied, present or left

    def run(self) -> Iterator[tuple[str, str, Phrase]]:
        """The table, key and reason of each row that it cannot take."""
        self._line = cache(self._find_line)
        self._would_hold: set[str] = set()
        for model, reader in TABLES:
            for batch in batches(self.url, model._meta.db_table):
                yield from self._left(model, list(self._copy(model, reader, batch)))
                let_others_write()
        for batch in batches(self.url, ConfigOverride._meta.db_table):
            yield from self._left(ConfigOverride, list(self._copy_settings(batch)))
        if not self.dry_run:
            counts = {f"{table} {what}": count for (table, what), count in self.counts.items()}
            words = phrase("The old connector's data was imported into account {name}.", name=self.account)
            record(event("legacy.imported", "legacy", words, by=self.by, data=counts))

    def _left(self, model: type[Model], left: list[tuple[str, Phrase]]) -> Iterator[tuple[str, str, Phrase]]:
        self.counts[model._meta.db_table, "left"] += len(left)
        yield from ((model._meta.db_table, key, why) for key, why in left)

    def _copy(self, model: type[Model], reader: Callable[[Row], Any], batch: list[Row]) -> Iterator[tuple[str, Phrase]]:
        table, read = model._meta.db_table, {}
        for row in batch:
            try:
                ours = reader(row)
                if isinstance(ours, OutboundFile):
                    ours.account_id, (ours.line_id, ours.file_type) = self.account.pk, self._line(ours.file_type)
                read[ours.pk] = ours
            except Refusal as refusal:
                yield convert.text(row, model._meta.pk.name), refusal.why
        with transaction.atomic():
            present = set(model._default_manager.filter(pk__in=read).values_list("pk", flat=True))
            new = [ours for pk, ours in read.items() if pk not in present]
            if model is OutboundFile:
                yield from self._drop_taken(new)
            if not self.dry_run:
                quick.insert(new)
        self.counts[table, "present"] += len(present)
        self.counts[table, "copied"] += len(new)

    def _find_line(self, file_type: str) -> tuple[int | None, str]:
        name = find_type(file_type).name
        if self.dry_run:
            return None, name
        return Line.objects.get_or_create(institution_id=self.account.institution_id, file_type=name)[0].pk, name

    def _drop_taken(self, new: list[OutboundFile]) -> Iterator[tuple[str, Phrase]]:
        protocols = [file.protocol for file in new if file.protocol]
        taken = self._would_hold if self.dry_run else set()
        taken.update(held(protocols))
        for file in new.copy():
            if file.protocol and file.protocol in taken:
                new.remove(file)
                yield file.pk, phrase("A record holds protocol {protocol} already.", protocol=file.protocol)
            taken.add(file.protocol)

    def _copy_settings(self, batch: list[Row]) -> Iterator[tuple[str, Phrase]]:
        for row in batch:
            key, value = convert.text(row, "key"), convert.text(row, "value")
            try:
                setting = find(key)  # before its value is looked at, which may be a secret
                setting.parse(value)
            except Refusal as refusal:
                yield key, refusal.why
                continue
            present = ConfigOverride.objects.filter(pk=setting.key).exists()
            if not present and not self.dry_run:
                change(key=key, text=value, by=self.by, reason="import_legacy")
            self.counts[ConfigOverride._meta.db_table, "present" if present else "copied"] += 1
