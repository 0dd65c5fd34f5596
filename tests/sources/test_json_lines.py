import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stickbreak.errors import InputError
from stickbreak.sources import read_documents


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("json_lines") / "data.jsonl"

    def write_and_read(*lines, **options):
        path.write_bytes("\n".join(lines).encode())
        return read_documents(path, **options)

    return write_and_read


def test_values_stay_as_typed_and_missing_texts_keep_their_rows(read):
    documents = read(
        '{"id": 12345678901234567890, "text": null, "more": 1.50}',
        "",
        '{"text": "the only text in this file", "id": "007", "more": {"a": [1.0, "é", null]}}',
        '{"id": 3, "more": true}',
        '{"id": 4, "text": NaN}',
    )
    assert documents.ids == ["12345678901234567890", "007", "3", "4"]
    assert documents.texts == ["", "the only text in this file", "", ""]
    assert list(documents.columns["more"]) == ["1.50", "", "true", ""]
    assert documents.columns["more.a"][1] == '[1.0, "é", null]'


def test_a_line_may_be_a_bare_string(read):
    assert read('"one"', "null", '"two"').texts == ["one", "", "two"]


def test_half_an_emoji_is_replaced(read):
    assert read(r'{"text": "cut \ud83d"}').texts == ["cut \ufffd"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        pytest.param('{"text": "cut sho', "not valid JSON", id="cut short"),
        pytest.param("[1, 2]", "not a JSON object", id="array"),
        pytest.param('{"a": ' + "[" * 101 + "]" * 101 + "}", "more than 100 deep", id="deep"),
        pytest.param('{"a": ' + "[" * 1_000_000, "more than 100 deep", id="bottomless"),
        pytest.param(json.dumps(dict.fromkeys(range(2001))), "2,000 different keys", id="wide"),
    ],
)
def test_a_bad_line_is_named(read, line, message):
    with pytest.raises(InputError, match=f"Line 3 .* {message}"):
        read('{"text": "fine"}', "", line)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(), min_size=1, max_size=5), st.booleans())
def test_written_lines_read_back_exactly(read, texts, escaped):
    lines = (json.dumps({"text": text}, ensure_ascii=escaped) for text in texts)
    assert read(*lines, encoding="utf-8").texts == texts
