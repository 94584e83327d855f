"""The `tokens` commands."""

import math
import re
import time
from datetime import UTC, datetime
from typing import Annotated

import typer

from searchweave.cli.commands.options import AsJson
from searchweave.cli.commands.usage import in_store
from searchweave.cli.console import Console
from searchweave.config.sources import variable
from searchweave.contract.errors import ConfigError, ExpectedError, UsageError
from searchweave.contract.text import dollars
from searchweave.store.tokens import TOKEN_PREFIX, Token, digest_of, new_secret

Name = Annotated[str, typer.Argument(metavar="NAME", help="The caller's name in the log and the spend record.")]
DailyBudget = Annotated[
    float | None, typer.Option(min=0, max=10**9, metavar="N", help="The most that it may spend in a UTC day.")
]
PrivateHosts = Annotated[bool, typer.Option("--private-hosts", help=f"Let it read {variable('private_hosts')}.")]


def add_commands(tokens: typer.Typer) -> typer.Typer:
    tokens.command("add")(add_token)
    tokens.command("list")(list_tokens)
    tokens.command("remove")(remove_token)
    return tokens


def add_token(
    context: typer.Context, name: Name, daily_budget_usd: DailyBudget = None, private_hosts: PrivateHosts = False
) -> None:
    """Make a token and print it, this once. From then on, a server on this store requires a token."""
    console: Console = context.obj
    if console.installation.settings.is_store_in_memory:
        raise ConfigError(f"{variable('store')} is memory, so no server would ever see the token")
    if math.isnan(daily_budget_usd or 0):
        raise UsageError("--daily-budget-usd: it should be a number")
    secret = new_secret()
    token = Token(_checked(name), digest_of(secret), daily_budget_usd, private_hosts)
    if not in_store(console, lambda backend: backend.add_token(token.name, token.dump())):
        raise ExpectedError(f"{token.name} has a token already; to replace it, run `searchweave tokens remove` first")
    console.say(secret)


def list_tokens(context: typer.Context, as_json: AsJson = False) -> None:
    """Show each token's name, rights, spend today and last use, but not the token."""
    from searchweave.store.budgets import utc_day
    from searchweave.store.usage import spent_usd

    console: Console = context.obj
    stored, tallies = in_store(console, lambda backend: (backend.tokens(), backend.usage("caller")))
    entries, rows = [], []
    for name, record, used_at in (each for each in stored if each.record):
        token = Token.load(record)
        budget, private = token.daily_budget_usd, token.private_hosts
        today_usd = spent_usd([each for each in tallies if each.name == name], utc_day(time.time()))
        used = used_at and f"{datetime.fromtimestamp(used_at, UTC):%Y-%m-%dT%H:%M:%SZ}"
        rights = {"daily_budget_usd": budget, "private_hosts": private}
        entries.append({"name": name, **rights, "today_usd": today_usd, "last_used": used})
        money = ["-" if budget is None else dollars(budget), dollars(today_usd)]
        rows.append([name, *money, "yes" if private else "no", used or "never"])
    if as_json:
        console.say_json({"tokens": entries})
    elif rows:
        console.say_table(["Name", "Daily budget", "Today", "Private hosts", "Last use"], rows, numeric=(1, 2))
    else:
        console.say("There are no tokens. To make one, run `searchweave tokens add NAME`.")


def remove_token(context: typer.Context, name: Name) -> None:
    """Withdraw a token. Its spend stays in the record, and a token is still required."""
    name = _checked(name)
    if not in_store(context.obj, lambda backend: backend.remove_token(name)):
        raise ExpectedError(f"{name} has no token; `searchweave tokens list` shows the names")
    context.obj.say(f"Removed the token of {name}.")


def _checked(name: str) -> str:
    """A name goes into log lines as it is. The refusal does not repeat it, since it may be a token."""
    if name.startswith(TOKEN_PREFIX) or not re.fullmatch(r"\w[\w.@+-]{0,63}", name):
        raise UsageError("NAME: give the caller's name, in up to 64 letters, digits and the marks . _ - @ +")
    return name
