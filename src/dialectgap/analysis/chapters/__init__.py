"""The analyses, in a module for each chapter of the report. plan.py lists them."""
