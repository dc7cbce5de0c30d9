"""Intervals, contrasts, regression and power: numbers in, numbers out."""
