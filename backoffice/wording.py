"""Phrases and times as an operator reads them."""

from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext

from backoffice.phrases import Phrase


def say(words: Phrase | list[Any] | None) -> str:
    """A phrase, fresh or stored, in the active language."""
    if not words:
        return ""
    return (words if isinstance(words, Phrase) else Phrase.load(words)).render(gettext)


def brasilia(moment: datetime) -> str:
    return timezone.localtime(moment).strftime("%d/%m/%Y %H:%M:%S")
