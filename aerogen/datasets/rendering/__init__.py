"""Shaded grey views of meshes, drawn with no display or GPU."""
