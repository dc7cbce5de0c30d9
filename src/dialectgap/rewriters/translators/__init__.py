"""Engines that translate text: Apertium, Hugging Face models, and an LLM behind a server."""
