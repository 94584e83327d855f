import sys

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(source):
        (tmp_path / "acme.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        return "acme"

    yield write
    sys.modules.pop("acme", None)
