"""The built-in `aircraft` set: parametric aircraft with the variety and the proportions of real ones."""

from aerogen.datasets.fleet.catalogue import TYPES, FleetAircraft, generate

__all__ = ["TYPES", "FleetAircraft", "generate"]
