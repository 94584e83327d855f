"""Telling a page from a wall: what a site sends in its place, such as a bot check or a login form.

A short text is a wall if it has a known notice and little else. An article may quote one among its own words.
"""

import re
from functools import cache

from searchweave.contract.errors import Obstacle

SAMPLE_CHARS = 20_000
# Sizes are in UTF-8 bytes without menus and link targets, which makes Chinese and English comparable.
LONGEST_WALL = 2500
LONGEST_NOTICE_SENTENCE = 260
# A page is real if it has this much other prose for each notice in it.
PROSE_PER_NOTICE = 160

DESCRIPTIONS: dict[Obstacle, str] = {
    "bot_check": "a bot check",
    "consent": "a consent wall",
    "login": "a login wall",
    "needs_scripts": "a shell that needs JavaScript",
    "gone": "a 'not found' page",
    "garbled": "binary or garbled text",
    "no_text": "a page with no text",
}
_NOTICES: dict[Obstacle, str] = {
    "bot_check": (
        r"just a moment(\.\.\.|…|$)|attention required|pardon our interruption|access to this page has been denied"
        r"|checking (your browser|if the site connection)|(verify|verifying|confirm|prove)( that)? you('re| are)"
        r" (a human|human|not a (ro)?bot)|^are you a (robot|human)|unusual (traffic|activity) from your"
        r"|(^|please )(complete|solve|enter) the (security check|captcha|challenge|characters)|press (&|and) hold"
        r"|review the security of your connection|performing security verification|you('ve| have) been blocked"
        r"|(make|making) sure you're not a (ro)?bot|^(403 )?(access denied|forbidden)\W*$|request unsuccessful"
        r"|you don't have permission to access|ray id:|^(human|security) (verification|check)\W*$"
        r"|^(429 )?too many requests\W*$"
        r"|^(百度)?(安全|人机|人機)[验驗][证證]\W*$|(请|請).{0,8}(完成|进行|進行|通过|通過|输入|輸入).{0,8}[验驗][证證]"
        r"|完成[验驗][证證][后後]"
        r"|[环環]境[异異]常|([访訪][问問]|[请請]求)([过過][于於]|太)[频頻]繁|[拖滑][动動].{0,4}滑[块塊]"
        r"|([验驗][证證]|[确確][认認])[您你](是否)?(是真人|是人[类類]|不是[机機]器人)|正在[检檢]查[您你]的[浏瀏][览覽]器"
    ),
    "consent": (
        r"before you continue to|we (value|care about) your privacy|(we|this (web)?site) uses? cookies"
        r"|accept (all )?cookies|cookie (consent|preferences|settings)|我[们們]使用\s*cookie|接受(所有|全部)\s*cookie"
        r"|本[网網]站使用\s*cookie"
    ),
    "login": (
        r"(sign|log) ?in (or \w+( \w+){0,2} )?to (continue|view|see|read|access)|please (sign|log) ?in\b"
        r"|you (must|need to) (be (logged|signed) in|(log|sign) ?in)|subscribe to (continue|read|unlock)"
        r"|for (subscribers|members) only|^forgot (your )?(password|email)\?$"
        r"|^(login|sign.in) required|[请請]先?登[录錄入]"
        r"|登[录錄入][后後].{0,6}(查看|[继繼][续續]|[阅閱][读讀]|[访訪][问問])"
    ),
    "needs_scripts": (
        r"(please|you need to|you must) (enable|turn on) (javascript|js)\b"
        r"|enable javascript (and cookies )?to (continue|run|use|view)"
        r"|javascript is (disabled|required|not (available|enabled))|(site|page|app|application) requires javascript"
        r"|your browser does(n't| not) support javascript|without javascript enabled|^loading\W*$"
        r"|([请請]|需要).{0,8}(启用|啟用|开启|開啟).{0,8}javascript|^(正在)?加[载載]中?\W*$"
    ),
    "gone": (
        r"^\W*(error )?404( error)?\W*((page |file )?not found\W*)?($| [|·–-] )"
        r"|^(oops\W+)?(page )?not found\W*($| [|·–-] )"
        r"|(the|this|that) (requested )?(page|url|content|article)( you.{0,30})? (could not|couldn't|cannot|can't"
        r"|was not|does not|doesn't|is not|isn't|is no longer|no longer) (be )?(found|exists?|available)"
        r"|(couldn't|can't|could not|cannot) find (the|that|this) page"
        r"|[页頁]面(不存在|未找到|找不到|走[丢丟]了|已(被)?[删刪]除)"
        r"|找不到.{0,8}([页頁]面|[网網][页頁])|(内容|內容|文章)(不存在|已被.{0,4}[删刪]除)"
    ),
    # A notice about ad blockers, which some remote readers use.
    "no_text": (
        r"(disabl|turn(ing)? off|paus|deactivat|whitelist|allowlist)\w*.{0,40}\bad.?block"
        r"|ad.?block\w*( \w+){0,2} detected|blocked by an extension|err_?blocked_?by_?client"
        r"|(you('re| are)( \w+)? using|detected|noticed).{0,30}\bad.?block"
        r"|^\S+ is blocked$|try disabling your extensions"
        r"|([关關][闭閉]|停用|禁用|[检檢][测測]到).{0,12}([广廣]告.{0,2}([拦攔]截|屏蔽|封[锁鎖])|ad.?block)"
    ),
}
_MENU_LINE = r"(?m)^[ *+-]{0,12}(\[[^\[\]\n]{0,60}\]\([^()\s]*\)[ |·]{0,4})+$"
# Words that are quoted or reported, and so are not the page's own notice.
_REPORTED = r'"[^"]*"|“[^”]*”|「[^」]*」|\b(asks?|asked|asking|tells?|says?|shows?|such as|how to|when|why)\b.*'
# A sentence that addresses the reader about one of these subjects is part of the wall, not prose.
_ADDRESS = r"\b(we|our|you|your|please)\b|[您你请請]|我[们們]"
_SMALL_PRINT = (
    r"cookie|privacy|consent|personali[sz]|\bads\b|partners|browser|javascript|secur|captcha|robot|\bbots?\b|block"
    r"|network|account|password|terms|try again"
    r"|[隐隱]私|同意|[浏瀏][览覽]器|[验驗][证證]|[账帳賬][号號户戶]|[网網][络絡站]"
)


def detect_wall(content: str, title: str = "") -> Obstacle | None:
    """What the text seems to be, if not the page."""
    if not content or content.isspace():
        return "no_text"
    sample = content[:SAMPLE_CHARS]
    if _is_garbled(sample):
        return "garbled"
    if len(content) > SAMPLE_CHARS or "```" in sample:
        return None
    text = re.sub(r"\]\([^()\s]*\)|https?://\S+|[\[\]#*_`>]", "", re.sub(_MENU_LINE, "", sample))
    text = text.replace("’", "'").lower()
    # A notice about ad blockers comes once for each advertisement, so only such a wall can be long.
    if len(text.encode()) > LONGEST_WALL and not any(word in text for word in ("block", "广告", "廣告")):
        return None
    sentences = list(dict.fromkeys(each.strip() for each in re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n", text)))
    if len("".join(sentences).encode()) > LONGEST_WALL:
        return None
    found = [notice for notice in map(_notice, [title.lower(), *sentences]) if notice]
    if not found:
        return "no_text" if _is_only_title(text, title.lower()) else None
    # Short lines without a full stop are menus and buttons, which walls have too.
    full_sentences = (each for each in sentences if len(each.encode()) > 60 or each.endswith((".", "。")))
    prose = [each for each in full_sentences if not _notice(each)]
    size = sum(len(each.encode()) for each in prose if not _is_small_print(each))
    if set(found) == {"consent"} and size and not _notice(title.lower()) and _comes_first(prose[0], sentences):
        return None  # A banner below the page's own words hides nothing.
    weight = len(found) + bool(_notice(title.lower()))
    return found[0] if size < PROSE_PER_NOTICE * weight else None


def _is_small_print(sentence: str) -> bool:
    return bool(re.search(_ADDRESS, sentence) and re.search(_SMALL_PRINT, sentence))


def _is_only_title(text: str, title: str) -> bool:
    """Whether each line is the title, a part of it such as the site's name, or only dots or underlining."""
    if not text.strip():
        return False
    names = {_letters(part) for part in [title, *re.split(r" [|·–—-] |[|｜]", title)]} - {""}
    lines = [line.strip(" .…=-").removeprefix("title:") for line in text.splitlines()]
    return all(not line or _letters(line) in names for line in lines)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _comes_first(sentence: str, sentences: list[str]) -> bool:
    """Whether this is ordinary prose, and stands before every notice."""
    return not any(map(_notice, sentences[: sentences.index(sentence)])) and not re.search(_SMALL_PRINT, sentence)


def _notice(sentence: str) -> Obstacle | None:
    if len(sentence.encode()) > LONGEST_NOTICE_SENTENCE:
        return None
    own_words = re.sub(_REPORTED, "it", sentence)
    return next((name for name, pattern in _patterns() if pattern.search(own_words)), None)


@cache
def _patterns() -> list[tuple[Obstacle, re.Pattern[str]]]:
    return [(name, re.compile(pattern)) for name, pattern in _NOTICES.items()]


def _is_garbled(sample: str) -> bool:
    if re.match(r"%PDF-\d|PK\x03\x04|.PNG\r?\n\x1a|GIF8[79]a", sample):
        return True
    # Replacement marks, controls other than a terminal's, and UTF-8 that was read as Latin-1 or GBK.
    junk = re.findall(
        r"[\ufffd\x00-\x06\x0e-\x1a\x1c-\x1f\x80-\x9f]|锟斤拷|[ÂÃÐÑâ-é][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]{1,2}",
        sample,
    )
    return len(junk) > 4 and sum(map(len, junk)) > len(sample) * 0.15
