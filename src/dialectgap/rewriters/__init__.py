"""Steps that rewrite a text before the system reads it, such as a translation."""
