"""Parallel search and page reading."""
