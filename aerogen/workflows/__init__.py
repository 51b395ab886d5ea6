"""One function to a verb: finds kinds and solvers by name, and joins the other packages."""
