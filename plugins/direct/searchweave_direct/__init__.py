"""Reads pages from this machine. The hooks are in `hooks`, so that a parser's process starts without the core."""
