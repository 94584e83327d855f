import json
import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def home(isolated, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return Path(os.environ["HOME"])


@pytest.fixture
def fake(tmp_path):
    """Puts a program on the PATH, and returns a function that gives the arguments of its runs."""

    def make(name, then=""):
        log, program = tmp_path / f"{name}.log", tmp_path / "bin" / name
        log.touch()
        record = f"print(json.dumps(sys.argv[1:]), file=open({str(log)!r}, 'a'), flush=True)"
        program.write_text(f"#!{sys.executable}\nimport json, sys\n{record}\n{then}\n")
        program.chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return make


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder
