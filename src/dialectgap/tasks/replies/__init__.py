"""Read what a model wrote: remove its thinking, find where the answer stands, and read that."""
