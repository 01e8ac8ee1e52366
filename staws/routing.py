"""The file types that this node sends: all of them, or those that STA_FILE_TYPES gives by name or by code."""

from django.conf import settings
from django.db.models import Q

from staws.models import FileType


def sent_from_here(policy: FileType) -> bool:
    return not settings.STA_FILE_TYPES or not {policy.name, policy.code}.isdisjoint(settings.STA_FILE_TYPES)


def routable_here() -> Q:
    """A condition on a `file_type` column. A row with no type is any node's."""
    if not (chosen := settings.STA_FILE_TYPES):
        return Q()
    return Q(file_type__in=["", *chosen]) | Q(file_type__in=FileType.objects.filter(code__in=chosen).values("name"))
