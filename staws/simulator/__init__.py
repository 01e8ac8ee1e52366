"""A stand-in for STA's web services on loopback. It uses the standard library alone: see docs/simulator.md."""

from .options import Options
from .remote import RemoteSimulator
from .simulator import Simulator

__all__ = ["Options", "RemoteSimulator", "Simulator"]
