"""The terms by which a text is matched to a query."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

# Thai, Korean, Japanese and Chinese, whose words are not found by looking for spaces.
_UNSPACED = r"\u0e00-\u0e7f\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_INDIC = r"\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not in \w.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_INDIC}])"
_WORD = re.compile(rf"({_LETTER}+)|([{_UNSPACED}]+)")
_CAMEL_CASE = re.compile(r"\b[A-Z]*+[a-z]++[A-Z][A-Za-z]*+")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# Soft hyphens, and marks of no width.
INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_PLAINER = (
    dict.fromkeys(INVISIBLE, "") | dict.fromkeys("‐‒–−", "-") | dict.fromkeys("‘’", "'") | dict.fromkeys("“”", '"')
)
_FANCY = re.compile(f"[{''.join(_PLAINER)}]")

_STOP_WORD = re.compile(
    "(?i)a|an|and|are|as|at|be|been|by|can|could|did|do|does|for|from|had|has|have|how|i|if|in|into|is|it|its|me|my|of|"
    "on|or|our|s|should|than|that|the|their|there|these|they|this|those|to|was|we|were|what|when|where|which|who|whom|"
    "whose|why|will|with|would|you|your"
)


def normalised(text: str) -> str:
    """The same for all the ways of writing a text that a person would not tell apart."""
    if text.isascii():
        return text
    return _FANCY.sub(lambda found: _PLAINER[found[0]], unicodedata.normalize("NFKC", text))


class Terms:
    """A query's English word stems. A script without spaces goes by overlapping pairs of characters.

    Only a text's words that begin as one of these does are stemmed, which is far quicker than stemming them all.
    """

    def __init__(self, query: str) -> None:
        words = [word or run for word, run in _WORD.findall(normalised(query))]
        telling = [word for word in words if not _STOP_WORD.fullmatch(word)] or words
        self._of_word = {word: _terms(word.casefold()) for word in telling}
        humps = [hump for hump in _humps(" ".join(telling)).lower().split() if not _STOP_WORD.fullmatch(hump)]
        terms = {*(term for each in self._of_word.values() for term in each), *map(_stem, humps)}
        self._pairs = sorted(term for term in terms if re.match(f"[{_UNSPACED}]", term))
        self.stems = terms.difference(self._pairs)
        # A stem may end in letters that its word lacks, as "queri" and "die" do for "query" and "dying".
        beginnings = (
            "|".join(sorted({stem[0] + re.sub("(?:ie|[eil])$", "", stem[1:]) for stem in self.stems})) or "(?!)"
        )
        self._any_beginning = re.compile("|".join([beginnings, *self._pairs]))
        self._in_ascii = re.compile(rf"(?<![a-z0-9])(?:{beginnings})[a-z0-9]*")
        self._in_any = re.compile(rf"(?=(?:{beginnings}))(?<!{_LETTER}){_LETTER}+")

    def count(self, text: str) -> Counter[str]:
        """How often a text has each term."""
        text = normalised(text)
        if not self._any_beginning.search(text.casefold()):  # As in most texts.
            return Counter()
        text = f"{text} {_humps(text)}".casefold()
        words = (self._in_ascii if text.isascii() else self._in_any).findall(text)
        found = Counter(stem for stem in map(_stem, words) if stem in self.stems)
        found.update({pair: times for pair in self._pairs if (times := text.count(pair))})
        return found

    def absent_from(self, found: set[str]) -> list[str]:
        """The query's words that have none of these terms."""
        return [word for word, terms in self._of_word.items() if found.isdisjoint(terms)]


def _terms(word: str) -> list[str]:
    if re.match(f"[{_UNSPACED}]", word):
        return [word[index : index + 2] for index in range(max(len(word) - 1, 1))]
    return [_stem(word)]


def _humps(text: str) -> str:
    """The parts of each word that is written as `readText` is."""
    return " ".join(_HUMP.findall(" ".join(_CAMEL_CASE.findall(text))))


@lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    import snowballstemmer  # It uses PyStemmer where that is installed.

    # One stemmer cannot be shared between threads.
    return str(snowballstemmer.stemmer("english").stemWord(word)) if len(word) < 40 else word
