"""Fine-tune an encoder."""
