"""What the core and its plugins share."""
