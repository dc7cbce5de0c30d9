"""How a document is drawn: as HTML, as PDF figures, and as CSV, Markdown and LaTeX tables."""
