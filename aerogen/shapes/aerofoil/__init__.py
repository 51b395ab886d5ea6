"""Aerofoils: sections read from coordinate files, smooth and uncrossed by construction."""
