"""A request's locale as Brave's parameters. It refuses the whole search for a value that is not on its lists."""

from searchweave import SearchRequest

COUNTRIES = {
    "AR", "AT", "AU", "BE", "BR", "CA", "CH", "CL", "CN", "DE", "DK", "ES", "FI", "FR", "GB", "HK", "ID", "IN", "IT",
    "JP", "KR", "MX", "MY", "NL", "NO", "NZ", "PH", "PL", "PT", "RU", "SA", "SE", "TR", "TW", "US", "ZA",
}  # fmt: skip
LANGUAGES = {
    "ar", "bg", "bn", "ca", "cs", "da", "de", "en", "es", "et", "eu", "fi", "fr", "gl", "gu", "he", "hi", "hr", "hu",
    "is", "it", "kn", "ko", "lt", "lv", "ml", "mr", "ms", "nb", "nl", "pa", "pl", "ro", "ru", "sk", "sl", "sr", "sv",
    "ta", "te", "th", "tr", "uk", "vi",
}  # fmt: skip
# The locales and languages for which Brave has a code of its own.
RESPELT = {
    "en-GB": "en-gb", "ja": "jp", "nn": "nb", "no": "nb", "pt": "pt-br", "pt-PT": "pt-pt", "zh": "zh-hans",
    "zh-HK": "zh-hant", "zh-MO": "zh-hant", "zh-TW": "zh-hant",
}  # fmt: skip


def _search_language(request: SearchRequest) -> str | None:
    language = request.language or ""
    return RESPELT.get(request.locale or "") or (language if language in LANGUAGES else RESPELT.get(language))


def locale_params(request: SearchRequest) -> dict[str, str]:
    if not request.locale:
        return {}
    # Without a country, Brave would search as if from the United States.
    params = {"country": request.country if request.country in COUNTRIES else "ALL"}
    return params | ({"search_lang": language} if (language := _search_language(request)) else {})
