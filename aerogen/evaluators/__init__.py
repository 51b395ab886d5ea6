"""Solvers that turn a shape into named numbers."""
