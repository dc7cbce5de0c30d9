"""Read tables, pair their rows into benchmarks, and fetch the built-in ones."""
