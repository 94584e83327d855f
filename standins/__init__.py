"""Loopback stand-ins for the providers' services, for the tests, the benchmarks and the demo."""

from standins.server import Reply, Request, StandIn

__all__ = ["Reply", "Request", "StandIn"]
