"""What the receiving side needs to know of our filings. The project joins the two."""

from collections.abc import Collection

from outbound.models import OutboundFile


def ours(protocols: Collection[str]) -> list[str]:
    return list(OutboundFile.objects.filter(protocol__in=protocols).values_list("protocol", flat=True))
