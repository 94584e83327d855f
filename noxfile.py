"""`uv run nox` runs every check. The sessions use the environment that uv has synced."""

import os
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"


@nox.session
def lint(session):
    """Style, formatting, and the direction of imports."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run(
        "lint-imports", "--no-logo", env={"PYTHONPATH": os.pathsep.join(["examples/wikipedia", "plugins/browser"])}
    )


@nox.session
def types(session):
    """Strict types, in the core, the plugins and the example."""
    session.run("mypy")


@nox.session
def tests(session):
    """The tests, on every core. Arguments go to pytest."""
    session.run("pytest", "--numprocesses=logical", "--dist=worksteal", *session.posargs)


@nox.session
def package(session):
    """Build the wheels, and use them in clean environments."""
    session.run("pytest", "-m", "package", "tests/package")


@nox.session(default=False)
def demo(session):
    """A search and a fetch against simulated providers."""
    session.run("python", "-m", "standins.demo")


@nox.session(default=False)
def bench(session):
    """`-- [BENCHMARK] [ARGUMENTS]`: a module in benchmarks/, by default speed."""
    is_named = session.posargs and Path("benchmarks", f"{session.posargs[0]}.py").is_file()
    name, *arguments = session.posargs if is_named else ["speed", *session.posargs]
    session.run("python", "-m", f"benchmarks.{name}", *arguments)


@nox.session(default=False)
def conformance(session):
    """The official MCP conformance scenarios. Needs Node."""
    session.run("python", "-m", "benchmarks.conformance", *session.posargs)


@nox.session(default=False)
def clients(session):
    """The real Claude Code, Codex, Gemini CLI and opencode against a stub model. Needs Linux and Node."""
    session.run("python", "-m", "tests.real_clients", *session.posargs)


@nox.session(default=False)
def apps(session):
    """Real clients of the HTTP routes, Schemathesis and DeepSeek Harness's web service. Needs Linux and Node."""
    session.run("python", "-m", "tests.real_apps", *session.posargs)
