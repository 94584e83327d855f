"""The examples in the manual, for tests to run."""

import re
from pathlib import Path


def examples(page, language="python"):
    text = (Path(__file__).parent.parent / "docs" / page).read_text("utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
