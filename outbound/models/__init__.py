from outbound.models.files import CONTENT, HAND_FILED, FormerProtocol, Line, OutboundFile, any_protocol_open
from outbound.models.totals import HourTotal, Total

__all__ = ["CONTENT", "HAND_FILED", "FormerProtocol", "HourTotal", "Line", "OutboundFile", "Total", "any_protocol_open"]
