"""One line that names all that moves a result."""

import re
from importlib.metadata import version

from dialectgap.runs.run import Run
from dialectgap.tasks.benchmark import Benchmark


def signature(run: Run, benchmark: Benchmark) -> str:
    """Return `key:value` fields for the data, the system, the precision and the version."""
    used = {run.prediction(example).sitting for example in benchmark.examples()}
    sittings = [run.manifest.sittings[position] for position in used]
    fields: dict[str, object] = {"data": benchmark.fingerprint()}
    if benchmark.sampling:
        fields["limit"], fields["sample_seed"] = benchmark.sampling
    fields |= run.manifest.system.identity
    if dtypes := {s.settings["dtype"] for s in sittings if "dtype" in s.settings}:
        fields["dtype"] = "+".join(sorted(dtypes))
    fields["version"] = "+".join(sorted({version("dialectgap"), *(s.version for s in sittings)}))
    return " | ".join(f"{key}:{_short(value)}" for key, value in fields.items())


def _short(value: object) -> str:
    return re.sub(r"\b([0-9a-f]{8})[0-9a-f]{32,}\b", r"\1", str(value))
