"""An intent model that knows only standard words."""

CUES = {"buy": ("buy", "market"), "find": ("where",), "mend": ("mend", "broke")}


def predict(text):
    found = {label: 1 + 4 * sum(cue in text for cue in cues) for label, cues in CUES.items()}
    found["buy" if "small" in text or "de " in text else "mend"] += 1
    return {label: weight / sum(found.values()) for label, weight in found.items()}
