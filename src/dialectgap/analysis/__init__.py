"""Pure functions of stored runs."""
