"""An MCP client on stdio that does little but keep time, and the rounds and table that benchmarks share."""

import argparse
import asyncio
import itertools
import json
import os
import platform
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from standins.environment import isolated_environment

ROOT = Path(__file__).parent.parent
SEARCHWEAVE = [sys.executable, "-m", "searchweave"]
BASELINE = [sys.executable, "-m", "benchmarks.baseline"]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "0"}}
MIB = 2**20
IDLE_S = 0.5


class Answer(NamedTuple):
    text: str
    is_error: bool
    seconds: float


class Client:
    def __init__(self, process):
        self.process = process
        self._ids = itertools.count(1)
        self._waiting = {}

    @property
    def memory_mib(self):
        return psutil.Process(self.process.pid).memory_info().rss / MIB

    @property
    def cpu_ms(self):
        """Of the server and its workers."""
        server = psutil.Process(self.process.pid)
        return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children())) * 1000

    async def cpu_ms_once_idle(self):
        before = None
        while (now := self.cpu_ms) != before:
            before = now
            await asyncio.sleep(IDLE_S)
        return now

    async def call(self, tool, **arguments):
        started = time.perf_counter()
        result = await self.request("tools/call", {"name": tool, "arguments": arguments})
        return Answer(result["content"][0]["text"], result.get("isError", False), time.perf_counter() - started)

    async def request(self, method, params):
        number = next(self._ids)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self.send(id=number, method=method, params=params)
        message = await reply
        if "error" in message:
            raise RuntimeError(f"{method} failed: {message['error']}")
        return message["result"]

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def listen(self, log):
        async for line in self.process.stdout:
            message = json.loads(line)
            self._waiting.pop(message["id"]).set_result(message)
        log.seek(0)
        for reply in (each for each in self._waiting.values() if not each.done()):
            reply.set_exception(RuntimeError(f"the server ended:\n{log.read()[-2000:].decode(errors='replace')}"))


@contextmanager
def new_user(variables):
    """An environment with an empty store and no plugin disabled. Bytecode gets written in it, whatever ours says."""
    with tempfile.TemporaryDirectory() as home:
        yield isolated_environment(Path(home)) | {"SEARCHWEAVE_DISABLE": ""} | variables


@asynccontextmanager
async def launched(command, variables):
    """Yields a client once the server has loaded. searchweave lists its tools before that, but answers no ping."""
    async with opened(command, variables) as client:
        await client.request("ping", {})
        yield client


@asynccontextmanager
async def opened(command, variables):
    """Yields a client once the tools are listed. Its `launch_s` is how long that took."""
    with new_user(variables) as environment, tempfile.TemporaryFile() as log:
        started, pipe = time.perf_counter(), asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=log, env=environment, cwd=ROOT, limit=64 * MIB
        )
        client = Client(process)
        listening = asyncio.create_task(client.listen(log))
        try:
            await client.request("initialize", HELLO)
            client.send(method="notifications/initialized")
            await client.request("tools/list", {})
            client.launch_s = time.perf_counter() - started
            yield client
        finally:
            listening.cancel()
            if process.returncode is None:
                process.kill()
            await process.wait()


async def interleaved(rounds, *measurements):
    """The median of each measurement. They take turns to go first, and the first round is a warm-up."""
    samples = {measurement: [] for measurement in measurements}
    for number in range(rounds + 1):
        for measurement in measurements[:: -1 if number % 2 else 1]:
            samples[measurement].append(await measurement())
    return [median(values[1:]) for values in samples.values()]


class Row(NamedTuple):
    measure: str
    measured: str
    against: str
    ratio: str
    target: str
    met: bool

    @classmethod
    def at_most(cls, most, measure, value, reference, unit, against="baseline"):
        ratio = value / reference
        measured, against = f"{value:,.1f} {unit}", f"{against}: {reference:,.1f} {unit}"
        return cls(measure, measured, against, f"{ratio:.3f}", f"at most {most} x", ratio <= most)


def command_line(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, choices=range(1, 101), default=10, metavar="1-100")
    return parser


async def print_table(rows, rounds):
    """Prints each row as it comes, and returns the exit code: 1 if a target was missed."""
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()} on {machine}; medians of {rounds} rounds.\n")
    print("| Measure | Measured | Against | Ratio | Target | Result |\n|---|---|---|---|---|---|", flush=True)
    missed = False
    async for row in rows:
        result = ("met" if row.met else "**missed**") if row.target else ""
        print(f"| {' | '.join([*row[:-1], result])} |", flush=True)
        missed |= not row.met
    return int(missed)
