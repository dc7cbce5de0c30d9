"""Examples, benchmarks, and the kinds of task, each of which scores its own answers."""
