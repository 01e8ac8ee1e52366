"""The calendar, the deadlines and the holidays, and what they add to the pages of outbound files."""

from deadlines.admin import calendar, files, holidays, rules  # noqa: F401 (they register themselves)
