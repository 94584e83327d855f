"""The tools' arguments: their models, their schemas, and the repair of what clients send."""
