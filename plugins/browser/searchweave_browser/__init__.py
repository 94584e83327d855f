"""Reading script-built pages with your own browser."""
