"""The test kit for the authors of plugins."""

from searchweave.testing._kit import check_plugin

__all__ = ["check_plugin"]
