"""A conceptual-design analysis of an airframe: trimmed drag, masses, fuel and approach speed."""
