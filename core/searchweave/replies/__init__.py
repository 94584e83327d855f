"""Results as text or JSON, fitted to the caller's size limit."""
