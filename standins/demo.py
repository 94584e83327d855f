"""A search, a fetch and a cursor read by the real command, against simulated providers."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from standins.deepseek import DeepSeek
from standins.environment import isolated_environment
from standins.exa import Exa


def show(environment, *arguments):
    print(f"\n$ searchweave {shlex.join(arguments)}", flush=True)
    command = [sys.executable, "-m", "searchweave", *arguments]
    reply = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(reply, end="")
    return reply


def main():
    print("Exa and DeepSeek are simulated on this machine: the pages and costs are invented, and no key is used.")
    with Exa() as exa, DeepSeek() as deepseek, tempfile.TemporaryDirectory() as home:
        environment = isolated_environment(Path(home)) | exa.environment | deepseek.environment
        show(environment, "search", "tide", "tables", "--count", "2")
        url = "https://example.org/reading-tide-tables"
        page = show(environment, "fetch", f"{url}#springs-and-neaps", "--max-chars", "107")
        cursor = re.search(r'cursor[= ]"?([\w-]+)', page)[1]
        show(environment, "fetch", "--cursor", cursor, "--view", "outline", "--max-chars", "250")


if __name__ == "__main__":
    main()
