"""The leaderboard: finding runs, and its words, tables, figures and page."""
