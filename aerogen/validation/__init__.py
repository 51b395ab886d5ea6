"""The metrics and experiments that compare training methods."""
