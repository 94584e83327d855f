"""What outlives a call: saved text, reusable answers and the spend record."""
