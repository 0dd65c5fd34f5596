import json
import random

import pytest

from stickbreak.text.prose.residue import repair, repaired
from stickbreak.text_store import PackedTexts

PIECES = ["the", "café", "don’t", "naïve", "Привет", "😂", "中文", "£5", "—", "über", "plain"]


def as_r(text):
    return "".join(
        c if c.isascii() else f"<U+{ord(c):0{8 if ord(c) > 0xFFFF else 4}X}>" for c in text
    )


def escaped_bytes(form):
    return lambda text: "".join(chr(b) if b < 128 else form.format(b) for b in text.encode())


@pytest.mark.parametrize(
    "garble",
    [
        lambda text: str(text.encode()),
        lambda text: json.dumps(text)[1:-1],
        lambda text: ascii(text)[1:-1],
        lambda text: text.encode().decode("latin-1"),
        as_r,
        escaped_bytes("<{:02x}>"),
        escaped_bytes("={:02X}"),
    ],
)
def test_garbled_texts_come_back(garble):
    rng = random.Random(0)
    for _ in range(40):
        text = "a " + " ".join(rng.choices(PIECES, k=8))
        assert repair(garble(text)) == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("itâ€™s a cafÃ©", "it’s a café"),
        ("it‚Äôs a caf√©", "it’s a café"),
        ("ha <ed><U+00A0><U+00BD><ed><U+00B8><U+0082> ha", "ha 😂 ha"),
        ("cut short \\xe2\\x80", "cut short"),
        ("b'don\\'t\\nstop'", "don't stop"),
        ("The end.\\n\\nnext_x000D_line", "The end. next line"),
        ("a\\nB and \\right", "a B and \\right"),
        ("a trel-\nlis and a fer\xad\r\n  tiliser", "a trellis and a fertiliser"),
        ("well-\nknown, as is well-known", "well-known, as is well-known"),
    ],
)
def test_residue(text, words):
    assert repair(text).split() == words.split()


@pytest.mark.parametrize(
    "text",
    [
        r"C:\new\table and $\nu + \rho$",
        r"in D:\records\n2020, C:\Users\nick\résumé or \\host\résumé",
        "<dd><b>bold</b></dd> a=20 x_x00",
        "pre-\nand post-war, Anglo-\nSaxon, 1990-\n1995, a dash -\nthen",
        "NÃO É «ÉTÉ» Â, Größe, √2, ß“",
        "b'cause",
    ],
)
def test_sound_texts_stay(text):
    assert repair(text) == text


@pytest.mark.parametrize("unit", ["a", "ab-\n", "\\x", "<e2>", "\\", "a-", "Ã©", "ab- "])
def test_long_runs_take_linear_time(unit):
    # Quadratic time would make each of these take minutes.
    assert len(repair("ab-\ncd " + unit * 50_000)) < 250_000


def test_packed_texts_are_copied_only_if_one_changes():
    sound = PackedTexts.of(["a", "b"])
    assert repaired(sound) is sound
    assert list(repaired(PackedTexts.of(["a", "cafÃ©", "b"]))) == ["a", "café", "b"]
