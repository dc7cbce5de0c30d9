"""The run folder: one system's predictions, the examples, and a manifest."""
