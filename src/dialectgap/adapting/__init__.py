"""`adapt`: learn a fix from sentence pairs, and measure it on others."""
