"""Fine-tune an encoder, or distil one for dialect text."""
