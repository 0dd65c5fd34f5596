import re

import pytest

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources.archives import File
from stickbreak.sources.decoding import decode

ENGLISH = "the printer in the office does not work and nobody came to fix it"
SENTENCES = [
    ("cp1251", "Принтер в офисе не работает и никто не пришёл его чинить"),
    ("cp1252", "Les élèves préfèrent la crème brûlée après le dîner à côté"),
    ("iso8859-2", "Drukarka w biurze nie działa i nikt się nie zjawił, żeby ją wreszcie naprawić"),
    ("gbk", "办公室的打印机坏了，但是没有人来修理它，我们只好去别的地方打印"),
    ("cp932", "事務所のプリンターが壊れていますが、誰も修理に来ません"),
    ("utf-8", "Принтер, café, 打印机"),
]


@pytest.mark.parametrize("separator", ["\n", "\r", " "])
@pytest.mark.parametrize(("encoding", "sentence"), SENTENCES)
def test_the_lines_that_tell_may_come_late(encoding, sentence, separator):
    text = separator.join([ENGLISH] * 400 + [sentence] * 10)
    assert decode(File("a", text.encode(encoding)), None).text == text.replace("\r", "\n")


def test_a_long_line_is_not_cut_within_a_letter():
    for shift in range(3):
        text = "é" * shift + "打印机" * 100_000
        assert decode(File("a", text.encode()), None).text == text


def test_one_bad_byte_is_refused_with_an_option_that_reads_the_file():
    file = File("a", "café résumé\n".encode() * 5 + b"coup\xc3 ici\n" + "à côté\n".encode())
    with pytest.raises(InputError, match=r"Line 6 .*--encoding utf-8 reads it"):
        decode(file, None)
    with pytest.warns(StickbreakWarning, match="Line 6 "):
        assert decode(file, "utf-8").text == "café résumé\n" * 5 + "coup\ufffd ici\nà côté\n"


@pytest.mark.parametrize("cell", ["naïve", "£5.25,£7", "a – b", "temp °C,mass µg", "Größe", "José"])
def test_a_few_letters_are_read_rightly_or_refused_with_the_line(cell):
    text = f"id,x\n1,plain\n2,{cell}\n"
    file = File("a", text.encode("cp1252"))
    try:
        encoding = decode(file, None).encoding
    except InputError as error:
        encoding = re.search(r"line 3 reads .*? --encoding (\S+)", str(error))[1]
    assert decode(file, encoding).text == text
