"""What the report says of each analysis: one function for its title, words, columns and chart."""

from dialectgap.report.findings import certainty, groups, texts  # noqa: F401 (they register)
