"""Reading dead pages from the Wayback Machine."""
