"""The status report as text, or as JSON, within a size limit."""

from searchweave.app.status import Status
from searchweave.contract.text import clip
from searchweave.replies.parts import Reply


def status_reply(status: Status, limit: int | None, as_json: bool) -> Reply:
    """To fit, details go first, then the ends of reasons and notes, and last whole providers."""
    render, room = Status.model_dump_json if as_json else status_text, 1000
    while limit and len(render(status).encode()) > limit and status.providers:
        room //= 2
        status.notes = [clip(note, room) for note in status.notes[: room // 30]]
        status.providers = status.providers if room else status.providers[:-1]
        for each in status.providers:
            each.reason, each.details = each.reason and clip(each.reason, room), []
    return Reply(render(status), status if as_json else None)


def status_text(status: Status) -> str:
    lines = [
        f"searchweave {status.version}",
        f"Search: {' + '.join(status.search_providers) or 'no provider'}",
        f"Fetch: {', then '.join(status.fetch_order) or 'no provider'}",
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
