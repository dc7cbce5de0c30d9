"""The signature: one line that lists everything that affects a result."""

import re
from dataclasses import dataclass
from importlib.metadata import version

from dialectgap.analysis.scored import Scored


@dataclass(frozen=True, kw_only=True)
class Signed:
    """The fields that say whose figures these are, and how they were made."""

    benchmark: str
    system: str
    signature: str


def identify(scored: Scored) -> Signed:
    """Return the two names, and `key:value` fields for the data, system, precision and version."""
    run, benchmark = scored.run, scored.benchmark
    used = {run.prediction(example).sitting for example in benchmark.examples()}
    sittings = [run.manifest.sittings[position] for position in used]
    fields: dict[str, object] = {"data": benchmark.fingerprint(), **scored.matching}
    if benchmark.sampling:
        fields["limit"], fields["sample_seed"] = benchmark.sampling
    fields |= run.manifest.system.identity
    if served := {run.prediction(e).served_model or "" for e in benchmark.examples()} - {""}:
        fields["served_model"] = "+".join(sorted(served))
    if "parser" in fields and run.manifest.readers:
        fields["parser"] = "+".join(run.manifest.readers)
    if dtypes := {s.settings["dtype"] for s in sittings if "dtype" in s.settings}:
        fields["dtype"] = "+".join(sorted(dtypes))
    fields["version"] = "+".join(sorted({version("dialectgap"), *(s.version for s in sittings)}))
    signature = " | ".join(f"{key}:{_short(value)}" for key, value in fields.items())
    return Signed(benchmark=benchmark.name, system=run.manifest.system.name, signature=signature)


def _short(value: object) -> str:
    return re.sub(r"\b([0-9a-f]{8})[0-9a-f]{32,}\b", r"\1", str(value))
