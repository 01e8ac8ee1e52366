import gzip
import io
import zipfile

import pytest

from inbound.preview import MAX_BYTES, preview


def xml(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n<motivo>Saldo não confere</motivo>'


def zipped(*contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"part{number}.xml", content)
    return buffer.getvalue()


@pytest.fixture
def show(tmp_path):
    def pieces(content):
        (tmp_path / "file").write_bytes(content)
        return preview(tmp_path / "file")

    return pieces


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, zipped])
@pytest.mark.parametrize(
    ("declared", "codec"),
    [
        ("UTF-8", "utf-8"),
        ("UTF-8", "utf-8-sig"),
        ("ISO-8859-1", "latin-1"),
        ("UTF-16", "utf-16"),
        ("UTF-16BE", "utf-16-be"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_declares(show, wrap, declared, codec):
    [piece] = show(wrap(xml(declared).replace("\n", "\r\n").encode(codec)))
    assert (piece.text, piece.remark) == (xml(declared), None)


@pytest.mark.parametrize("wrap", [gzip.compress, lambda content: zipped(content, content)])
def test_expansion_is_capped(show, wrap):
    pieces = show(wrap(b"a" * 20 * MAX_BYTES))
    assert sum(len(piece.text) for piece in pieces) == MAX_BYTES
    assert "Only the start" in str(pieces[0].remark)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"\x89PNG\0\0", "not text"),
        (zipped(b"abc" * 100)[:40], "damaged"),
        (gzip.compress(b"abc" * 100)[:14], "damaged"),
        (xml("rot13").encode(), "unknown encoding"),
    ],
    ids=["binary", "cut zip", "cut gzip", "unknown encoding"],
)
def test_what_has_no_preview_says_why(show, content, why):
    [piece] = show(content)
    assert piece.text == ""
    assert why in str(piece.remark)
