"""The terms by which a text is matched to a query."""

import re
import unicodedata
from functools import lru_cache

# Thai, Korean, Japanese and Chinese, whose words are not found by looking for spaces.
_UNSPACED = r"\u0e00-\u0e7f\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_INDIC = r"\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not in \w.
_WORD = re.compile(rf"((?:[^\W_{_UNSPACED}]|[{_INDIC}])+)|([{_UNSPACED}]+)")


def words(text: str) -> list[str]:
    return [word or run for word, run in _WORD.findall(unicodedata.normalize("NFKC", text))]


def terms(text: str) -> list[str]:
    """English word stems. A script without spaces goes by overlapping pairs of characters."""
    found = []
    for word, run in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if run:
            found += [run[index : index + 2] for index in range(max(len(run) - 1, 1))]
        else:
            found.append(_stem(word) if len(word) < 40 else word)
    return found


def is_lone_character(term: str) -> bool:
    """Whether this is one character of an unspaced script, which no pair of characters would match."""
    return bool(re.fullmatch(f"[{_UNSPACED}]", term))


@lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    import snowballstemmer  # It uses PyStemmer where that is installed.

    return str(snowballstemmer.stemmer("english").stemWord(word))  # One stemmer cannot be shared between threads.
