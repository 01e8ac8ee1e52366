"""Phrases, times, numbers and statuses as an operator reads them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.formats import number_format
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext, override

from backoffice.phrases import Phrase, joined, verbatim


def say(words: Phrase | list[Any] | None) -> str:
    """A phrase, fresh or stored, in the active language."""
    if not words:
        return ""
    return (words if isinstance(words, Phrase) else Phrase.load(words)).render(gettext)


def labels(names: Iterable[object]) -> Phrase:
    """Our own lazily translated labels, kept so that each reader gets them in their language."""
    with override(None):
        return joined([Phrase(str(name), {}) for name in names] or [verbatim("-")], ", ")


def brasilia(moment: datetime) -> str:
    return timezone.localtime(moment).strftime("%d/%m/%Y %H:%M:%S")


def digits(number: int) -> str:
    """With the active language's thousands separator."""
    return number_format(number, force_grouping=True)


def badge(status: str, label: object = "") -> SafeString:
    """`status` picks the colour: see `.badge` in console.css."""
    return format_html('<span class="badge {}">{}</span>', status, label or status)


def link(url: str, text: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text)
