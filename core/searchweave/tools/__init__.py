"""The three tools: their arguments, their schemas and their replies."""
