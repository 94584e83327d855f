"""The status report as text."""

from typing import Any


def status_text(report: dict[str, Any]) -> str:
    lines = [
        f"searchweave {report['version']}",
        f"Search: {' + '.join(report['search_providers']) or 'no provider'}",
        f"Fetch: {', then '.join(report['fetch_order']) or 'no provider'}",
        "",
    ]
    for each in report["providers"]:
        about = ", ".join([*each["capabilities"], f"{each['package']} {each['version']}"])
        lines.append(f"{each['name']}: {each['state']} ({about})")
        lines += [f"   {line}" for line in (each["reason"], *each["details"]) if line]
    if not report["providers"]:
        lines.append("No provider is installed.")
    if report["notes"]:
        lines += ["", "\n- ".join(["Notes:", *report["notes"]])]
    return "\n".join(lines)
