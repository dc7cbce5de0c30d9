"""Typed results and verdicts from stored runs. The package `report` puts them into words."""
