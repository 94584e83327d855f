"""The command that a client is to run: a lasting absolute path, and never a package name that anyone could publish."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from searchweave.config.settings import typed_path
from searchweave.config.sources import config_path, tidy
from searchweave.contract.errors import ExpectedError, UsageError, did_you_mean
from searchweave.contract.text import duration, one_line

COMMAND_TIMEOUT_S = 300
CONFIG_VARIABLE = "SEARCHWEAVE_CONFIG"
LOCATION_VARIABLES = (CONFIG_VARIABLE, "XDG_DATA_HOME", "XDG_CACHE_HOME", "UV_CACHE_DIR")
_SPEC = r"(?:searchweave *(?P<before>\[[^]]*\])? *@ *)?(?P<source>.*?)(?P<after>\[[\w, -]*\])?"
_PROVIDER_REQUIREMENT = r"searchweave-(?P<name>\w+)[^;]*(?:; extra == .(?P<extra>\w+).)?"


class Launch(NamedTuple):
    command: list[str]
    env: Mapping[str, str]


def launch_from(spec: str | None) -> Launch:
    """Through uvx from `spec`, or else this installed copy."""
    command = installed_program() if spec is None else through_uvx(spec)
    return Launch(command, _locations(with_uvx=spec is not None))


def is_our_command(command: Sequence[str]) -> bool:
    """Whether it has one of the forms that `launch_from` gives."""
    match command:
        case [program] | [program, "-P", "-m", "searchweave"] | [program, "--from", *_, "searchweave"]:
            return Path(program).is_absolute() and (len(command) > 1 or Path(program).stem == "searchweave")
    return False


def installed_program() -> list[str]:
    # CACHEDIR.TAG marks a cache. A virtual environment has one too, so only the folders above it count.
    if any((folder / "CACHEDIR.TAG").exists() for folder in Path(sys.prefix).resolve().parents):
        raise UsageError(
            "this copy of searchweave runs from a cache, which may be gone tomorrow; "
            f'add --from "searchweave[all] @ {_origin()}", or install it with `uv tool install` first'
        )
    script = shutil.which("searchweave", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-P", "-m", "searchweave"]


def through_uvx(spec: str) -> list[str]:
    arguments = _source_arguments(tidy(spec))
    if not (uvx := shutil.which("uvx")):
        raise ExpectedError("--from needs uvx, which is not on the PATH; install uv")
    return [str(Path(uvx).absolute()), *arguments, "searchweave"]


def output_of(title: str, command: Sequence[str], environ: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            env=environ,
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        raise ExpectedError(f"{title} did not end within {duration(COMMAND_TIMEOUT_S)}") from None
    except OSError as error:
        raise ExpectedError(f"{title} could not be started: {error.strerror}") from None
    if done.returncode:
        raise ExpectedError(f"{title} failed: {one_line((done.stderr or done.stdout)[-500:])}")
    return done.stdout


def _locations(with_uvx: bool) -> dict[str, str]:
    """The variables by which the server finds the same files as this shell, whatever its client strips."""
    names = ["XDG_DATA_HOME", *(["XDG_CACHE_HOME", "UV_CACHE_DIR"] if with_uvx else [])]
    paths = {name: Path(os.environ[name]) for name in names if os.environ.get(name)}
    return {name: str(path.absolute()) for name, path in {CONFIG_VARIABLE: config_path(os.environ), **paths}.items()}


def _source_arguments(spec: str) -> list[str]:
    parts = re.fullmatch(_SPEC, spec, re.DOTALL)
    assert parts
    source, extras = parts["source"], parts["before"] or parts["after"] or ""
    extra_names = re.findall(r"\w+", extras.lower())
    _check_spelling(extra_names)
    if re.match(r"git\+https?://[^/]*@", source):
        raise UsageError("--from holds a credential, which would be written to the client's file; let git supply it")
    if re.match(r"git\+\w+://", source):
        return ["--from", f"searchweave{extras} @ {source}" if extras else source]
    path = typed_path(url2pathname(urlsplit(source).path) if source.startswith("file:") else source).resolve()
    if source and (path / "pyproject.toml").is_file():
        return ["--from", f"{path}{extras}"]
    if path.suffix == ".whl" and path.is_file():
        return ["--from", f"{path}{extras}", *_wheels_beside(path, extra_names)]
    raise UsageError(
        "--from takes a git+ URL, or the path of a clone or a wheel, as in "
        '"searchweave[all] @ git+URL" or ".[all]"; a bare package name could belong to a stranger'
    )


def _check_spelling(extras: list[str]) -> None:
    """Refuses a misspelt extra, which uvx would ignore. A name unlike any of ours may belong to a newer version."""
    known = metadata.metadata("searchweave").get_all("Provides-Extra") or []
    for extra in extras:
        if extra not in known and (hint := did_you_mean(extra, known)):
            raise UsageError(f"--from: there is no extra '{extra}'{hint}")


def _wheels_beside(wheel: Path, extras: list[str]) -> list[str]:
    """The providers of a wheel's extras, and those that they build on. uvx would look for them on an index."""
    wheels: dict[str, Path] = {}
    wanted = _providers_required(wheel, extras)
    while wanted:
        if (name := wanted.pop(0)) not in wheels:
            found = list(wheel.parent.glob(f"searchweave_{name}-*.whl"))
            if len(found) != 1:
                raise UsageError(f"--from needs exactly one wheel of searchweave-{name} in {wheel.parent}")
            wheels[name] = found[0]
            wanted += _providers_required(found[0], [])
    return [word for path in wheels.values() for word in ("--with", str(path))]


def _providers_required(wheel: Path, extras: list[str]) -> list[str]:
    try:
        (folder,) = (each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info"))
    except (OSError, ValueError, zipfile.BadZipFile):
        raise UsageError(f"{wheel} is not a readable wheel; build it again") from None
    requirements = metadata.PathDistribution(folder).requires or []
    found = (re.fullmatch(_PROVIDER_REQUIREMENT, requirement) for requirement in requirements)
    return [match["name"] for match in found if match and match["extra"] in (None, *extras)]


def _origin() -> str:
    """Where this copy was installed from, as far as the installer recorded it."""
    record = json.loads(metadata.distribution("searchweave").read_text("direct_url.json") or "{}")
    if vcs := record.get("vcs_info"):
        revision = f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
        return f"git+{record['url']}{revision}"
    return str(record.get("url", "git+URL"))
