"""Firecrawl search and page reading."""
