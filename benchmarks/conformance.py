"""The scenarios of the MCP conformance suite that apply to a server with only tools, with sessions and without.

    python -m benchmarks.conformance

It needs Node 22 or later and npm on the PATH, and installs the suite in a temporary folder. Exits 1 if one fails.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from standins.environment import isolated_environment
from standins.exa import Exa
from standins.processes import HttpServer

PACKAGE = "@modelcontextprotocol/conformance@0.1.16"
SCENARIOS = ("server-initialize", "ping", "tools-list", "dns-rebinding-protection", "server-sse-multiple-streams")
LEAST_NODE = 22


def installed(folder):
    """The command that runs the suite."""
    node, npm = shutil.which("node"), shutil.which("npm")
    version = subprocess.check_output([node, "--version"], text=True).strip() if node else "none"
    if not (node and npm) or int(version[1:].partition(".")[0]) < LEAST_NODE:
        sys.exit(f"The suite needs npm and Node {LEAST_NODE} or later on the PATH; the Node found is {version}.")
    subprocess.run([npm, "install", "--prefix", folder, "--ignore-scripts", "--loglevel=error", PACKAGE], check=True)
    return [node, folder / "node_modules" / PACKAGE.rpartition("@")[0] / "dist" / "index.js"]


def passes(suite, scenario, server, folder):
    command = [*suite, "server", "--url", server.url, "--scenario", scenario]
    ended = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=120)
    summary = re.search(r"Passed: .*", ended.stdout)
    passed = bool(summary) and not ended.returncode
    print(f"  {scenario}: {summary[0] if passed else 'FAILED' + ended.stdout + ended.stderr}", flush=True)
    return passed


def main():
    results = []
    with tempfile.TemporaryDirectory() as name, Exa() as exa:
        folder = Path(name)
        suite = installed(folder)
        for flags in ([], ["--stateless"]):
            print("searchweave --transport http", *flags)
            with HttpServer(isolated_environment(folder / "home") | exa.environment, *flags) as server:
                results += [passes(suite, scenario, server, folder) for scenario in SCENARIOS]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
