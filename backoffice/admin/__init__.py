"""The pages of the event trail and of alerts, and what every app's pages are built from: see `console`."""

from backoffice.admin import alerts, trail  # noqa: F401 (they register themselves)
