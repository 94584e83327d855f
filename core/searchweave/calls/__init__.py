"""Calling a provider: sharing, reuse, pauses, rate limits, budgets and retries."""
