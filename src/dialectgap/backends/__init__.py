"""Hugging Face checkpoints and OpenAI-compatible servers, for systems, rewriters and training."""
