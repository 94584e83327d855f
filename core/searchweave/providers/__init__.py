"""Finding providers, choosing among them, and the one guarded way to call them."""
