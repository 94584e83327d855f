"""Settings, where they come from, and the secrets in them."""
