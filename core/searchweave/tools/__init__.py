"""The three tools: their definitions, and one call from arguments to reply."""
