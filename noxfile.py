"""`uv run nox` runs every check. The sessions use the environment that uv has synced."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"

PARALLEL = ("--numprocesses=logical", "--dist=worksteal")
PACKAGE_CHECK = ("pytest", "-m", "package", "-p", "no:cacheprovider", "tests/package")
BENCHMARK_NEEDS = {
    "browser": ["--with-editable=plugins/browser"],
    "cross_validate": ["--with=trafilatura", "--with=lightgbm"],
    "direct": ["--with=trafilatura"],
    "fit_content": ["--with=lightgbm"],
    "pdfs": ["--with=pdfplumber"],
}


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
    """The tests on every core, and the package check. With arguments for pytest, only the tests."""
    if session.posargs:
        session.run("pytest", *PARALLEL, *session.posargs)
        return
    with ThreadPoolExecutor(1) as pool:  # The package check mostly waits for the index, so it runs meanwhile.
        checking = pool.submit(session.run, *PACKAGE_CHECK, silent=True)
        session.run("pytest", *PARALLEL)
        print(checking.result())


@nox.session(default=False)
def package(session):
    """Build the wheels, and use them in clean environments."""
    session.run(*PACKAGE_CHECK)


@nox.session(default=False)
def demo(session):
    """A search and a fetch against simulated providers."""
    session.run("python", "-m", "standins.demo")


@nox.session(default=False)
def bench(session):
    """`-- [BENCHMARK] [ARGUMENTS]`: a module in benchmarks/, by default speed."""
    is_named = session.posargs and Path("benchmarks", f"{session.posargs[0]}.py").is_file()
    name, *arguments = session.posargs if is_named else ["speed", *session.posargs]
    session.run("uv", "run", *BENCHMARK_NEEDS.get(name, ()), "python", "-m", f"benchmarks.{name}", *arguments)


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
    """Real clients of the HTTP server, Schemathesis and DeepSeek Harness. Needs Linux, Node and Chromium."""
    session.run("python", "-m", "tests.real_apps", *session.posargs)


@nox.session(default=False)
def lowest(session):
    """The tests, with each direct dependency at its lower bound. Arguments go to pytest."""
    plugins = [f"--editable={folder}" for folder in Path().glob("plugins/*") if folder.name != "browser"]
    with tempfile.TemporaryDirectory() as folder:  # Not under .nox, since `install` refuses to run from a cache.
        session.run("uv", "venv", "--quiet", folder)
        install = ["uv", "pip", "install", "--python", folder, "--resolution=lowest-direct", "--group=test"]
        session.run(*install, "--editable=.[redis]", *plugins)
        python = Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
        session.run(python, "-m", "pytest", *PARALLEL, *session.posargs)
