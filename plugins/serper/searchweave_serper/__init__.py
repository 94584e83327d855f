"""Serper search."""
