"""When a request may be sent: rate limits, pauses and queues, for whatever a key stands for."""
