"""The body of a Word file, through python-docx. Headers, footers and comments lie outside it."""

import io

from stickbreak.errors import InputError
from stickbreak.sources.archives import File, open_zip, read_member

# A text box is stored twice, the second time for older programs; moved text, at both its places.
_SHOWN = "not(ancestor::*[local-name() = 'Fallback' or local-name() = 'moveFrom'])"
# Unlike a paragraph's own `text`, these include tracked insertions and filled-in fields.
_RUNS = "./w:r | ./*/w:r[not(parent::w:del or parent::w:moveFrom)] | ./w:sdt/w:sdtContent/w:r"


def text_of_word(file: File) -> str | None:
    """Return its paragraphs, with those in tables and text boxes, or None if it cannot be read."""
    import docx
    from docx.opc.exceptions import OpcError

    try:
        with open_zip(file) as archive:
            for member in archive.infolist():
                read_member(archive, member)  # which checks its stated size
        paragraphs = docx.Document(io.BytesIO(file.data)).element.xpath(f".//w:p[{_SHOWN}]")
    except (InputError, OpcError, KeyError, ValueError, SyntaxError, AttributeError):
        return None
    texts = ("".join(run.text for run in paragraph.xpath(_RUNS)) for paragraph in paragraphs)
    return "\n\n".join(text for text in texts if text.strip())
