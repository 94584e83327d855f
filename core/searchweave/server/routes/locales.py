"""Another service's language and country as our locale, which cannot be a country alone."""

from contextlib import suppress

from searchweave.contract.locales import parse_locale

# Each country with the language that most of its web is in.
_BY_NAME = {
    "afghanistan": "fa-AF", "albania": "sq-AL", "algeria": "ar-DZ", "andorra": "ca-AD", "angola": "pt-AO",
    "argentina": "es-AR", "armenia": "hy-AM", "australia": "en-AU", "austria": "de-AT", "azerbaijan": "az-AZ",
    "bahamas": "en-BS", "bahrain": "ar-BH", "bangladesh": "bn-BD", "barbados": "en-BB", "belarus": "ru-BY",
    "belgium": "nl-BE", "belize": "en-BZ", "benin": "fr-BJ", "bhutan": "dz-BT", "bolivia": "es-BO",
    "bosnia and herzegovina": "bs-BA", "botswana": "en-BW", "brazil": "pt-BR", "brunei": "ms-BN", "bulgaria": "bg-BG",
    "burkina faso": "fr-BF", "burundi": "fr-BI", "cambodia": "km-KH", "cameroon": "fr-CM", "canada": "en-CA",
    "cape verde": "pt-CV", "central african republic": "fr-CF", "chad": "ar-TD", "chile": "es-CL", "china": "zh-CN",
    "colombia": "es-CO", "comoros": "fr-KM", "congo": "fr-CG", "costa rica": "es-CR", "croatia": "hr-HR",
    "cuba": "es-CU", "cyprus": "el-CY", "czech republic": "cs-CZ", "denmark": "da-DK", "djibouti": "fr-DJ",
    "dominican republic": "es-DO", "ecuador": "es-EC", "egypt": "ar-EG", "el salvador": "es-SV",
    "equatorial guinea": "es-GQ", "eritrea": "ti-ER", "estonia": "et-EE", "ethiopia": "am-ET", "fiji": "en-FJ",
    "finland": "fi-FI", "france": "fr-FR", "gabon": "fr-GA", "gambia": "en-GM", "georgia": "ka-GE", "germany": "de-DE",
    "ghana": "en-GH", "greece": "el-GR", "guatemala": "es-GT", "guinea": "fr-GN", "haiti": "fr-HT", "honduras": "es-HN",
    "hong kong": "zh-HK", "hungary": "hu-HU", "iceland": "is-IS", "india": "en-IN", "indonesia": "id-ID",
    "iran": "fa-IR", "iraq": "ar-IQ", "ireland": "en-IE", "israel": "he-IL", "italy": "it-IT", "ivory coast": "fr-CI",
    "jamaica": "en-JM", "japan": "ja-JP", "jordan": "ar-JO", "kazakhstan": "ru-KZ", "kenya": "en-KE", "kuwait": "ar-KW",
    "kyrgyzstan": "ky-KG", "latvia": "lv-LV", "lebanon": "ar-LB", "lesotho": "en-LS", "liberia": "en-LR",
    "libya": "ar-LY", "liechtenstein": "de-LI", "lithuania": "lt-LT", "luxembourg": "fr-LU", "macao": "zh-MO",
    "madagascar": "fr-MG", "malawi": "en-MW", "malaysia": "ms-MY", "maldives": "dv-MV", "mali": "fr-ML",
    "malta": "en-MT", "mauritania": "ar-MR", "mauritius": "fr-MU", "mexico": "es-MX", "moldova": "ro-MD",
    "monaco": "fr-MC", "mongolia": "mn-MN", "montenegro": "sr-ME", "morocco": "ar-MA", "mozambique": "pt-MZ",
    "myanmar": "my-MM", "namibia": "en-NA", "nepal": "ne-NP", "netherlands": "nl-NL", "new zealand": "en-NZ",
    "nicaragua": "es-NI", "niger": "fr-NE", "nigeria": "en-NG", "north korea": "ko-KP", "north macedonia": "mk-MK",
    "norway": "no-NO", "oman": "ar-OM", "pakistan": "en-PK", "palestine": "ar-PS", "panama": "es-PA",
    "papua new guinea": "en-PG", "paraguay": "es-PY", "peru": "es-PE", "philippines": "en-PH", "poland": "pl-PL",
    "portugal": "pt-PT", "puerto rico": "es-PR", "qatar": "ar-QA", "romania": "ro-RO", "russia": "ru-RU",
    "rwanda": "en-RW", "saudi arabia": "ar-SA", "senegal": "fr-SN", "serbia": "sr-RS", "singapore": "en-SG",
    "slovakia": "sk-SK", "slovenia": "sl-SI", "somalia": "so-SO", "south africa": "en-ZA", "south korea": "ko-KR",
    "south sudan": "en-SS", "spain": "es-ES", "sri lanka": "si-LK", "sudan": "ar-SD", "sweden": "sv-SE",
    "switzerland": "de-CH", "syria": "ar-SY", "tajikistan": "tg-TJ", "tanzania": "sw-TZ", "thailand": "th-TH",
    "togo": "fr-TG", "trinidad and tobago": "en-TT", "tunisia": "ar-TN", "turkey": "tr-TR", "turkmenistan": "tk-TM",
    "uganda": "en-UG", "ukraine": "uk-UA", "united arab emirates": "ar-AE", "united kingdom": "en-GB",
    "united states": "en-US", "uruguay": "es-UY", "uzbekistan": "uz-UZ", "venezuela": "es-VE", "vietnam": "vi-VN",
    "yemen": "ar-YE", "zambia": "en-ZM", "zimbabwe": "en-ZW",
}  # fmt: skip
_BY_COUNTRY = _BY_NAME | {locale[-2:].lower(): locale for locale in _BY_NAME.values()} | {"uk": "en-GB"}


def locale_of(language: str, country: str = "") -> str | None:
    """`country` is a code or an English name. Both are only preferences, so an unknown one, such as `all`, is none."""
    usual = _BY_COUNTRY.get(country.strip().lower())
    with suppress(ValueError):
        locale = parse_locale(language)
        return f"{locale[:2]}-{usual[-2:]}" if usual else locale
    return usual
