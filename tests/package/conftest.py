"""The wheels, built once, and clean environments to install them in."""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Read before the tests are isolated: what uv needs to find its cache and the index.
FOR_UV = {
    name: value
    for name, value in os.environ.items()
    if re.fullmatch(r"(?i)(UV|SSL|XDG|PYENV)_.*|.*_PROXY|PATH|HOME|USERPROFILE|.*APPDATA|SYSTEMROOT", name)
} | {"UV_PYTHON": sys.executable, "SEARCHWEAVE_NO_PROXY": "127.0.0.1", "RES_OPTIONS": ""}


class Wheels:
    """Constraints tie each of our names to its wheel, and the folder is new, so neither index nor cache can answer."""

    def __init__(self, folder):
        self._folder = folder
        self._uv("build", "--all-packages", ROOT, "--out-dir", folder)
        released = [_metadata(wheel) for wheel in folder.glob("*.whl")]
        for outside in ("examples/wikipedia", "tests/package/acme"):
            self._uv("build", "--wheel", ROOT / outside, "--out-dir", folder)
        self.files = {_metadata(wheel).name: wheel for wheel in folder.glob("*.whl")}
        required = {requirement.split(";")[0] for each in released for requirement in each.requires}
        ours = {requirement for requirement in required if requirement.startswith("searchweave")}
        assert {re.match(r"[\w-]+", requirement)[0] for requirement in ours} <= self.files.keys()
        self.others = sorted(required - ours)
        self._constraints = folder / "constraints.txt"
        self._constraints.write_text("".join(f"{name} @ {wheel.as_uri()}\n" for name, wheel in self.files.items()))

    def install(self, *arguments):
        """Returns the Python of a new environment."""
        environment = Path(tempfile.mkdtemp(dir=self._folder))
        python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        self._uv("venv", environment)
        self._uv("pip", "install", "--python", python, "--constraints", self._constraints, *arguments)
        return python

    def resolve(self, requirements, platform, *options):
        """The pinned requirements that an install on another platform would choose."""
        target = ["--python-version=3.13", f"--python-platform={platform}", "--constraints", self._constraints]
        return self._uv("pip", "compile", "-", "--no-header", "--no-annotate", *target, *options, stdin=requirements)

    def uvx(self, *options):
        """The command and the environment that run searchweave through uvx."""
        return ["uvx", "--constraints", self._constraints, *options, "searchweave"], {**os.environ, **FOR_UV}

    def _uv(self, *arguments, stdin=""):
        done = subprocess.run(
            ["uv", *arguments], input=stdin, env=FOR_UV, cwd=self._folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


def _metadata(wheel):
    return PathDistribution(next(each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info")))


@pytest.fixture(scope="session")
def wheels():
    with tempfile.TemporaryDirectory() as folder:
        yield Wheels(Path(folder))


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
