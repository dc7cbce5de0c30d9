"""A normaliser that learns from sentence pairs to rewrite dialect text in the standard language."""
