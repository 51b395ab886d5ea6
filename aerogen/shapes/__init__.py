"""Each kind of shape: read, measure, check, write, and turn to and from an array."""
