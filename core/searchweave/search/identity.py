"""Whether two URLs are one page. The key is only compared, never shown."""

import re
from urllib.parse import parse_qsl, unquote

from searchweave.contract.hosts import Host

_TRACKING = re.compile(
    r"(utm|ga|mc|mtm|hsa|oly|vero|_hs|__hs|_ga|guce)_.*|(pk|share)_(campaign|source|medium|content|kwd|keyword)"
    r"|[a-z]*clid|[gw]braid|gad_(source|campaignid)"
    r"|_ga|_gl|_hsenc|_hsmi|__hs(tc|sc|fp)|srsltid|emrc|igsh(id)?|spm|scid|trk|mkt_tok|guccounter|referrer|ref_(src|url)"
    r"|(cmp|oc|nc|sm|ic)id|s_cid|wt\.mc_id|amp|hs_amp|_amp|usqp",
    re.IGNORECASE,
)
_MIRROR_LABELS = re.compile(r"(^|(?<=\.))(www\d?|m|mobile|amp)\.(?=[^.]+\.[^.])")
_INDEX_FILE = re.compile(r"(index|default)\.(s?html?|php|aspx?|jsp)")
_ARXIV_PAPER = re.compile(r"(?:abs|pdf|html)/(.+?)(?:v\d+)?(?:\.pdf)?")
_CODE_HOST = re.compile(
    r"(^|\.)(git|api|code|raw|hg|svn|src|source|github|githubusercontent|gitlab|gitea|gitee|forgejo|bitbucket|codeberg"
    r"|googlesource|sourcegraph|sr|huggingface|npmjs)\."
)
_REPOSITORY_PATH = re.compile(
    r"(^|/)(api|_apis|_git|repos?|repository|repositories|blob|tree|raw|commits?|-|.*\.git)(/|$)"
)


def page_key(url: str) -> str:
    origin = Host.of(url)
    address, _, fragment = url.partition("#")
    address, _, query = address.partition("?")
    host = _MIRROR_LABELS.sub("", origin.name)
    port = "" if origin.port in (80, 443) else origin.port
    segments = list(filter(None, address.split("/")[3:]))
    if "%" in address:
        segments = [unquote(segment, errors="backslashreplace").replace("/", "%2F") for segment in segments]
    if segments and _INDEX_FILE.fullmatch(segments[-1]):
        segments.pop()
    path = "/".join(segments)
    # In a repository, `amp` is a name like any other and `ref` is a revision.
    if "amp" in path and not _is_code(host, path):
        path = re.sub(r"(^|/)amp(/|$)|\.amp(?=(\.html?)?$)", r"\1", path).rstrip("/")
    if f".{host}".endswith(".arxiv.org") and (paper := _ARXIV_PAPER.fullmatch(path)):
        host, path = "arxiv.org", f"abs/{paper[1]}"
    parameters = _parameters(query, _is_code(host, path)) if query else []
    route = unquote(fragment).partition(":~:")[0].lstrip("!").strip("/") if fragment.startswith(("/", "!")) else ""
    return f"{host}:{port}/{path}?{parameters}#{route}"


def _parameters(query: str, is_code: bool) -> list[tuple[str, str]]:
    pairs = parse_qsl(query, keep_blank_values=True, errors="backslashreplace")
    return sorted({pair for pair in pairs if not _is_noise(*pair, is_code)})


def _is_code(host: str, path: str) -> bool:
    return bool(_CODE_HOST.search(host) or _REPOSITORY_PATH.search(path))


def _is_noise(name: str, value: str, is_code: bool) -> bool:
    if name.lower() == "ref":
        return not is_code
    is_amp_switch = value.lower() == "amp" and name.lower() in ("outputtype", "output", "format", "view", "mode")
    is_default_language = name == "hl" and value.startswith("en")
    return is_amp_switch or is_default_language or bool(_TRACKING.fullmatch(name))
