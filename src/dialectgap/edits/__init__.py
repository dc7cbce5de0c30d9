"""Words in any script, their alignment, and the kinds of edit between two texts."""
