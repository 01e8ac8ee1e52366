from typing import Any

from backoffice.commands import ListCommand
from deadlines.month import MonthFilter, month_of
from deadlines.summary import summary
from deadlines.watch import stray_troubles

COLUMNS = ["due_at", "state", "name", "account", "file_type", "period", "detail"]


class Command(ListCommand):
    help = "List what falls due in a month. Without --month: this one, and whatever of other months needs a person."
    filter_set = MonthFilter

    def handle(self, *args: Any, **options: Any) -> None:
        month = month_of({name: options[name] for name in self.filter_set.base_filters if options[name]})
        listed = month.due if options["month"] else month.due + month.others
        rows = sorted(map(summary, listed), key=lambda row: row["due_at"])
        if not options["json"]:
            rows = [row | {"state": f"{row['state']} (at risk)"} if row["at_risk"] else row for row in rows]
        self.print_rows(rows, COLUMNS, as_json=options["json"])
        for _, trouble in stray_troubles():
            self.stderr.write(str(trouble.words))
