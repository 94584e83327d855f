"""Reading URLs through the chain of providers."""
