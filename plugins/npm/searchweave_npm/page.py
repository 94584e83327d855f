"""One version of a package as a page. Publishers write the fields, so any may be missing or of another type."""

from typing import Any

from searchweave import FetchResponse, ProviderError

README_BYTES = 64_000  # The registry keeps about this much.
NO_README = "ERROR: No README data found!"
FIELDS = {
    "license": "Licence",
    "repository": "Repository",
    "homepage": "Homepage",
    "engines": "Engines",
    "dependencies": "Dependencies",
    "peerDependencies": "Peer dependencies",
}


def package_page(name: str, wanted: str, entry: Any, tab: str) -> FetchResponse:
    """`wanted` is a version or a tag, and `tab` the part of the website's page that was asked for."""
    versions, tags, times = (_table(entry.get(field)) for field in ("versions", "dist-tags", "time"))
    version = wanted if wanted in versions else _line(tags.get(wanted))
    if version not in versions:
        raise ProviderError("unreadable", f"the package has no version {wanted}")
    manifest, title = _table(versions[version]), _line(f"{name} {version}")
    deprecated = manifest.get("deprecated")
    facts = {
        "Deprecated": "yes" if deprecated is True else _line(deprecated),
        "Description": _line(manifest.get("description")),
        "Published": _line(times.get(version))[:10],
        **{label: _line(_named(manifest.get(field), field)) for field, label in FIELDS.items()},
        "Tags": _line(tags),
    }
    readme = entry.get("readme")
    readme = readme if isinstance(readme, str) and readme.strip() not in ("", NO_README) else ""
    notes = [] if tab in ("readme", "dependencies") else ["only the package's facts and README are given, not that tab"]
    last_published = max(reversed(versions), key=lambda each: _line(times.get(each)))
    if not readme:
        notes.append("the registry has no README for it")
    elif last_published != version:
        notes.append(f"the README is that of {last_published}, the version published last")
    if len(readme.encode(errors="replace")) >= README_BYTES:
        notes.append("the registry keeps only the first 64 KB of a README")
    listed = "\n".join(f"- {label}: {value}" for label, value in facts.items() if value)
    # The README comes last, so it can be given as it is: there is nothing after it to swallow.
    return FetchResponse(content="\n\n".join(filter(None, [f"# {title}", listed, readme])), title=title, notes=notes)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _named(value: Any, field: str) -> Any:
    """A repository or a licence may be an object, in which one key holds what to show."""
    return _table(value).get({"repository": "url", "license": "type"}.get(field, ""), value)


def _line(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key} {_line(each)}" for key, each in value.items()]
    if isinstance(value, list):
        return ", ".join(map(_line, value))
    return " ".join(str(value).split()) if value else ""
