"""Loading the installed providers, and choosing those that a call may use."""
