"""`{% load console %}`: statuses, sizes, numbers, Brasília times and stored phrases."""

from datetime import datetime

from django import template
from django.template.defaultfilters import filesizeformat

from backoffice import wording

register = template.Library()
register.filter("badge", wording.badge)
register.filter("digits", wording.digits)
register.filter("say", wording.say)
register.filter("size", filesizeformat)


@register.filter
def brasilia(moment: datetime | None) -> str:
    return wording.brasilia(moment) if moment else ""
