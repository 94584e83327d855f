import pytest

from standins.site import Site


@pytest.fixture
def site(monkeypatch):
    """A listed site, with direct on."""
    with Site() as site:
        monkeypatch.setenv("SEARCHWEAVE_DISABLE", "browser")
        monkeypatch.setenv("SEARCHWEAVE_PRIVATE_HOSTS", site.host)
        yield site


@pytest.fixture
def other_site(site, monkeypatch):
    """Listed too, so that only the rules under test keep a call away from it."""
    with Site() as other:
        monkeypatch.setenv("SEARCHWEAVE_PRIVATE_HOSTS", f"{site.host},{other.host}")
        yield other
