"""Make a run from the per-item scores in other tools' logs: a reader for each, then pairing."""
