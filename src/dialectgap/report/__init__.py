"""Results for people: terminal, HTML, figures and tables."""
