"""Users' files as one sparse, labelled table, and its join with metadata."""
