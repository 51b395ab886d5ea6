"""Reading a top view into an airframe. Lengths here are in cells: x is the field's row, y its column."""
