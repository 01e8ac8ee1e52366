import re
from pathlib import Path
from typing import Any

from django.core.management.commands import makemessages
from django.utils.translation import gettext_noop

LOCALE = Path("sta_connector/locale")
NOT_THE_PRODUCT = ["tests", "benchmarks", "docs", "data", "dist"]
# Django's own strings that our pages show, and that its catalogue lacks or words badly.
FROM_DJANGO = [
    gettext_noop("- Select an option -"),
    gettext_noop("Logout"),
    gettext_noop("Sat"),
    gettext_noop("Thanks for spending some quality time with the web site today."),
]


class Command(makemessages.Command):
    help = "Gather every app's strings into the one Portuguese catalogue. Run it from the root of the source tree."
    xgettext_options = [*makemessages.Command.xgettext_options, "--keyword=phrase"]
    msgmerge_options = [*makemessages.Command.msgmerge_options, "--no-fuzzy-matching"]

    def handle(self, *args: Any, **options: Any) -> None:
        fixed = {"locale": ["pt_BR"], "no_location": True, "no_obsolete": True, "no_wrap": True}
        super().handle(*args, **options | fixed | {"ignore_patterns": NOT_THE_PRODUCT})

    def build_potfiles(self) -> list[str]:
        self.default_locale_path = str(LOCALE.absolute())
        return super().build_potfiles()

    def write_po_file(self, potfile: str, locale: str) -> None:
        super().write_po_file(potfile, locale)
        # Without the date, the same source always gives the same catalogue.
        catalogue = LOCALE / locale / "LC_MESSAGES/django.po"
        catalogue.write_text(re.sub(r'"POT-Creation-Date: .*\n', "", catalogue.read_text("utf-8")), "utf-8")
