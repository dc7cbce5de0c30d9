"""From runs to ranks: each run as an entry, the entries in groups, and a board for each group."""
