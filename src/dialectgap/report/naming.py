"""What a reader calls a benchmark: "Basque", and not the name of a file."""

import langcodes

from dialectgap.tasks.benchmark import Benchmark


def language_of(benchmark: Benchmark) -> str | None:
    """Return the English name of a benchmark's language, or what its file says if it has none."""
    code = benchmark.language
    if not code or not langcodes.tag_is_valid(code):
        return code
    return langcodes.get(code).language_name()
