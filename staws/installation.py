"""A database belongs to one environment, so that a homologation file never drifts into production."""

from django.conf import settings

from backoffice.phrases import Refusal, phrase
from staws.models import Installation


def fix_environment() -> None:
    Installation.objects.get_or_create(pk=1, defaults={"environment": settings.STA_ENVIRONMENT})
    check_installation()


def check_installation() -> None:
    fixed = Installation.objects.first()
    if fixed and fixed.environment != settings.STA_ENVIRONMENT:
        raise Refusal(
            phrase(
                "This database belongs to {fixed}, but STA_ENVIRONMENT is {current}. Each needs a database of its own.",
                fixed=fixed.environment,
                current=settings.STA_ENVIRONMENT,
            )
        )
