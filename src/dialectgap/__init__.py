"""Measure how much worse a model gets when people write in their own dialect."""
