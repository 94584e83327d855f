import os
import sys
import textwrap

import pytest

from standins.deepseek import DeepSeek
from standins.exa import Exa


def _configured(stand_in, monkeypatch):
    with stand_in:
        for name, value in stand_in.environment.items():
            monkeypatch.setenv(name, value)
        yield stand_in


@pytest.fixture
def exa(monkeypatch):
    yield from _configured(Exa(), monkeypatch)


@pytest.fixture
def deepseek(monkeypatch):
    yield from _configured(DeepSeek(), monkeypatch)


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """Installs source text as a provider package, for this process and its children."""
    site, modules = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", os.fspath(site))

    def install(name, source):
        modules.append(f"plugin_{name}")
        prelude = "from pydantic import *\nfrom searchweave import *\n"
        (site / f"plugin_{name}.py").write_text(prelude + textwrap.dedent(source), encoding="utf-8")
        info = site / f"plugin_{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: plugin-{name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[searchweave.providers]\n{name} = plugin_{name}\n")

    yield install
    for module in modules:
        sys.modules.pop(module, None)
