"""Build a new variant set with informants."""
