"""What a scenario reports, and how it is printed."""

from dataclasses import dataclass

ROW = "{:<54} {:<9} {:>15} {:>15} {:>7}  {:<18} {}"
HEADER = ROW.format("Work", "Database", "Figure", "Baseline", "Ratio", "Target", "").rstrip()


@dataclass(frozen=True)
class Figure:
    """Give one target: `times` the baseline or more, or a value `at_least` or `at_most` so much."""

    work: str
    value: float
    unit: str
    baseline: float | None = None
    times: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self):
        if self.times is not None:
            return self.value >= self.times * self.baseline
        return self.value <= self.at_most if self.at_least is None else self.value >= self.at_least

    @property
    def target(self):
        if self.times is not None:
            return f">= {self.times:g}x"
        return f"<= {self._amount(self.at_most)}" if self.at_least is None else f">= {self._amount(self.at_least)}"

    def line(self, database, *, judged):
        ratio = f"{self.value / self.baseline:.2f}x" if self.baseline else "-"
        verdict = ("met" if self.met else "MISSED") if judged else ""
        amounts = self._amount(self.value), self._amount(self.baseline)
        return ROW.format(self.work, database, *amounts, ratio, self.target, verdict).rstrip()

    def _amount(self, number):
        return "-" if number is None else f"{number:,.{2 if number < 10 else 1}f} {self.unit}"
