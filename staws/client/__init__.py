"""A client for BCB's STA web services. Free of Django."""

from staws.client.calls import Client, Download
from staws.client.errors import Failure, StaError
from staws.client.results import Available, AvailablePage, Party, Position, StaFile, State

__all__ = [
    "Available",
    "AvailablePage",
    "Client",
    "Download",
    "Failure",
    "Party",
    "Position",
    "StaError",
    "StaFile",
    "State",
]
