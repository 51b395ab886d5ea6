"""Collections of shapes: folders, HDF5 files and the built-in sets."""
