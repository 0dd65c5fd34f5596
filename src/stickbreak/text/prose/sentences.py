"""Where sentences end, by Unicode's rules (UAX 29) as ICU applies them, in any script."""

import regex

# The rules end a sentence at every line break and after "Mr.", and never before a small letter.
# So ICU is shown a copy with these characters exchanged, one for one.
_STAND_INS = [
    (regex.compile(r"[\r\n](?<=[^\s.!?] ?\r?[\r\n])(?=\n?[ \t>]*\p{Ll})"), " "),  # a wrapped line
    (regex.compile(r"\.(?<=\b\p{Lu}\p{Ll}?\.|\bMrs\.)"), "_"),  # an initial or a title
    (regex.compile(r"\.(?<=\p{L}{4}\.)(?= +\p{Ll})"), "!"),  # typed without capitals
    (regex.compile(r"\p{Surrogate}"), " "),  # which ICU refuses
    (regex.compile(r"[\U00010000-\U0010ffff]"), "*"),  # which it would count as two
]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each sentence. Together they cover the text exactly."""
    from icu4py.breakers import SentenceBreaker  # Its data is large, and `apply` may not need it.

    for pattern, stand_in in _STAND_INS:
        text = pattern.sub(stand_in, text)
    spans: list[tuple[int, int]] = []
    for start, end in SentenceBreaker(text, "und").segments():
        is_blank = spans and text[start:end].isspace()
        spans.append((spans.pop()[0] if is_blank else start, end))
    return spans or [(0, 0)]
