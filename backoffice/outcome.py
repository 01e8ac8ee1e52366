"""What an operator's action did to a set of rows, and what it skipped."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from backoffice.phrases import Phrase, phrase

MAX_EXAMPLES = 5


@dataclass
class Outcome:
    """Counts by sentence with a few names each, so that its size does not grow with the number of rows."""

    done: int = 0
    skipped: int = 0
    _counts: Counter[str] = field(default_factory=Counter)
    _groups: dict[str, tuple[bool, Phrase, list[str]]] = field(default_factory=dict)

    def did(self, name: str, what: Phrase) -> None:
        self.done += 1
        self._add(name, what, done=True)

    def skip(self, name: str, why: Phrase) -> None:
        self.skipped += 1
        self._add(name, why, done=False)

    def _add(self, name: str, words: Phrase, *, done: bool) -> None:
        self._counts[words.template] += 1
        names = self._groups.setdefault(words.template, (done, words, []))[2]
        if len(names) < MAX_EXAMPLES:
            names.append(name)

    def lines(self) -> Iterator[tuple[bool, Phrase]]:
        """A sentence for each group, after whether it tells of something done."""
        for key, (done, words, names) in self._groups.items():
            count = self._counts[key]
            listed = ", ".join(names) + (", …" if count > len(names) else "")
            if done:
                yield True, phrase("{count} {what}: {names}", count=count, what=words, names=listed)
            else:
                yield False, phrase("{count} skipped, {why}: {names}", count=count, why=words, names=listed)
