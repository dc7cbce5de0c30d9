"""Hashes, crash-safe files, TOML and tables. Nothing here knows about dialects."""
