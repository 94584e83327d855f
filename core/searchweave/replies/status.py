"""The status report as text, or as JSON, within a size limit."""

from searchweave.app.status import Status
from searchweave.contract.text import clip
from searchweave.replies.parts import Reply


def status_reply(status: Status, limit: int | None, as_json: bool) -> Reply:
    """To fit the limit, it drops details first, then the ends of reasons and notes, and last whole providers."""
    render, room = Status.model_dump_json if as_json else status_text, 1000
    while limit and len(render(status).encode()) > limit and status.providers:
        room //= 2
        status.notes = [clip(note, room) for note in status.notes[: room // 30]]
        status.providers = status.providers if room else status.providers[:-1]
        for each in status.providers:
            each.reason, each.details = each.reason and clip(each.reason, room), []
    return Reply(render(status), status if as_json else None)


def status_text(status: Status) -> str:
    searchers, readers = status.search_providers, status.fetch_order
    lines = [
        f"searchweave {status.version}",
        f"Search: {' + '.join(searchers) or 'no provider'}{_left_out(status, 'search', searchers)}",
        f"Fetch: {', then '.join(readers) or 'no provider'}{_left_out(status, 'fetch', readers)}",
        "",
    ]
    for each in status.providers:
        lines.append(f"{each.name}: {each.state} ({', '.join([*each.capabilities, f'{each.package} {each.version}'])})")
        lines += [f"   {line}" for line in (each.reason, *each.details) if line]
    if not status.providers:
        lines.append("No provider is installed.")
    if status.notes:
        lines += ["", "\n- ".join(["Notes:", *status.notes])]
    return "\n".join(lines)


def _left_out(status: Status, capability: str, asked: list[str]) -> str:
    """A clause that names the paused providers missing from `asked`, as when a budget is spent."""
    paused = [each.name for each in status.providers if each.state == "paused" and capability in each.capabilities]
    names = [name for name in paused if name not in asked]
    return f" (paused: {', '.join(names)})" if names else ""
