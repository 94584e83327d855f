import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchweave.editing.json_text import edited, parse

NAMES = st.sampled_from(["a", "b", "c//d", '/*"'])
VALUES = st.recursive(st.sampled_from([1, None, "x // y", [2, "}"]]), lambda inner: st.dictionaries(NAMES, inner))
OBJECTS = st.dictionaries(NAMES, VALUES)
GAPS = st.sampled_from(["", " ", "\n  ", ' // note "}, \n', "/* note\n{ */"])


def replacing_with(new):
    return lambda document: (document.clear(), document.update(new))


@given(OBJECTS, OBJECTS, st.booleans(), st.data())
def test_any_change_keeps_every_comment(old, new, trailing_commas, data):
    tokens = re.findall(r'"(?:\\.|[^"\\])*"|\w+|\S', json.dumps(old))
    text = ""
    for previous, token in zip(["", *tokens], [*tokens, ""], strict=True):
        text += "," if trailing_commas and token in ("}", "]") and previous != "{" else ""
        text += data.draw(GAPS) + token
    result = edited(text, replacing_with(new))
    assert parse(result) == new
    assert result.count("note") == text.count("note")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "a": 1.50 // one\n}\n', '{\n  "a": 1.50, // one\n  "b": {\n    "c": 2\n  }\n}\n'),
        ('{\n\t"a": 1.50,\n}', '{\n\t"a": 1.50,\n\t"b": {\n\t\t"c": 2\n\t},\n}'),
        ('{"a":1.50}', '{"a":1.50, "b": {"c": 2}}'),
        ("// mine\n{}\n", '// mine\n{\n  "b": {\n    "c": 2\n  }\n}\n'),
    ],
)
def test_a_member_comes_and_goes_in_the_files_own_style(before, after):
    assert edited(before, lambda document: document.update(b={"c": 2})) == after
    assert edited(after, lambda document: document.pop("b")) == before
