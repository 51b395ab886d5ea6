"""Aircraft, learned as top views and read into airframes."""
