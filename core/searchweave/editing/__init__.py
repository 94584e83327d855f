"""Changing a JSON, TOML or YAML file that a person also edits, and keeping its comments and layout."""
