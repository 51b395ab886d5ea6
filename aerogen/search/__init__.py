"""The study: its folder, its surrogate, and the search that proposes trials."""
