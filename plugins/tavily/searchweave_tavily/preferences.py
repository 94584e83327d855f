"""A request's locale and topic as Tavily's fields. It refuses the whole search for a value that it does not know."""

from searchweave import SearchRequest

# Tavily takes ISO 639-1 codes but lists none, so only widespread ones are sent.
LANGUAGES = {
    "ar", "bg", "bn", "ca", "cs", "da", "de", "el", "en", "es", "et", "fa", "fi", "fr", "he", "hi", "hr", "hu", "id",
    "it", "ja", "ko", "lt", "lv", "ms", "nl", "no", "pl", "pt", "ro", "ru", "sk", "sl", "sr", "sv", "ta", "th", "tr",
    "uk", "ur", "vi", "zh",
}  # fmt: skip
COUNTRIES = {
    "AD": "andorra", "AE": "united arab emirates", "AF": "afghanistan", "AL": "albania", "AM": "armenia",
    "AO": "angola", "AR": "argentina", "AT": "austria", "AU": "australia", "AZ": "azerbaijan",
    "BA": "bosnia and herzegovina", "BB": "barbados", "BD": "bangladesh", "BE": "belgium", "BF": "burkina faso",
    "BG": "bulgaria", "BH": "bahrain", "BI": "burundi", "BJ": "benin", "BN": "brunei", "BO": "bolivia", "BR": "brazil",
    "BS": "bahamas", "BT": "bhutan", "BW": "botswana", "BY": "belarus", "BZ": "belize", "CA": "canada",
    "CF": "central african republic", "CG": "congo", "CH": "switzerland", "CL": "chile", "CM": "cameroon",
    "CN": "china", "CO": "colombia", "CR": "costa rica", "CU": "cuba", "CV": "cape verde", "CY": "cyprus",
    "CZ": "czech republic", "DE": "germany", "DJ": "djibouti", "DK": "denmark", "DO": "dominican republic",
    "DZ": "algeria", "EC": "ecuador", "EE": "estonia", "EG": "egypt", "ER": "eritrea", "ES": "spain", "ET": "ethiopia",
    "FI": "finland", "FJ": "fiji", "FR": "france", "GA": "gabon", "GB": "united kingdom", "GE": "georgia",
    "GH": "ghana", "GM": "gambia", "GN": "guinea", "GQ": "equatorial guinea", "GR": "greece", "GT": "guatemala",
    "HN": "honduras", "HR": "croatia", "HT": "haiti", "HU": "hungary", "ID": "indonesia", "IE": "ireland",
    "IL": "israel", "IN": "india", "IQ": "iraq", "IR": "iran", "IS": "iceland", "IT": "italy", "JM": "jamaica",
    "JO": "jordan", "JP": "japan", "KE": "kenya", "KG": "kyrgyzstan", "KH": "cambodia", "KM": "comoros",
    "KP": "north korea", "KR": "south korea", "KW": "kuwait", "KZ": "kazakhstan", "LB": "lebanon",
    "LI": "liechtenstein", "LK": "sri lanka", "LR": "liberia", "LS": "lesotho", "LT": "lithuania", "LU": "luxembourg",
    "LV": "latvia", "LY": "libya", "MA": "morocco", "MC": "monaco", "MD": "moldova", "ME": "montenegro",
    "MG": "madagascar", "MK": "north macedonia", "ML": "mali", "MM": "myanmar", "MN": "mongolia", "MR": "mauritania",
    "MT": "malta", "MU": "mauritius", "MV": "maldives", "MW": "malawi", "MX": "mexico", "MY": "malaysia",
    "MZ": "mozambique", "NA": "namibia", "NE": "niger", "NG": "nigeria", "NI": "nicaragua", "NL": "netherlands",
    "NO": "norway", "NP": "nepal", "NZ": "new zealand", "OM": "oman", "PA": "panama", "PE": "peru",
    "PG": "papua new guinea", "PH": "philippines", "PK": "pakistan", "PL": "poland", "PT": "portugal",
    "PY": "paraguay", "QA": "qatar", "RO": "romania", "RS": "serbia", "RU": "russia", "RW": "rwanda",
    "SA": "saudi arabia", "SD": "sudan", "SE": "sweden", "SG": "singapore", "SI": "slovenia", "SK": "slovakia",
    "SN": "senegal", "SO": "somalia", "SS": "south sudan", "SV": "el salvador", "SY": "syria", "TD": "chad",
    "TG": "togo", "TH": "thailand", "TJ": "tajikistan", "TM": "turkmenistan", "TN": "tunisia", "TR": "turkey",
    "TT": "trinidad and tobago", "TZ": "tanzania", "UA": "ukraine", "UG": "uganda", "US": "united states",
    "UY": "uruguay", "UZ": "uzbekistan", "VE": "venezuela", "VN": "vietnam", "YE": "yemen", "ZA": "south africa",
    "ZM": "zambia", "ZW": "zimbabwe",
}  # fmt: skip


def preference_fields(request: SearchRequest) -> dict[str, str]:
    """Tavily's names for the fields are the same as ours: `language`, `country` and `topic`."""
    fields = {}
    if request.language in LANGUAGES:
        fields["language"] = "zh-cn" if request.locale == "zh-CN" else request.language
    if request.topic == "news":
        fields["topic"] = "news"
    elif request.country in COUNTRIES:  # Only a general search takes a country.
        fields["country"] = COUNTRIES[request.country]
    return fields
