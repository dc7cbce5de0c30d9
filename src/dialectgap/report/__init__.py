"""Results for people. What is said is a document (document.py), and `render` draws it."""
