"""Aerodynamic design optimisation in a learned design space."""
