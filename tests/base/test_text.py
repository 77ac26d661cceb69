"""Text reads the same in every encoding that the manual names."""

import codecs

import pytest
from hypothesis import example, given, settings, strategies

from superspine import InputError
from superspine.base.files import read_text

WESTERN = "".join(bytes(range(32, 256)).decode("cp1252", "ignore")) + "\n\t\x1b"
ANY_SCRIPT = WESTERN + "Łź東京Москва🙂┌─"


def read(folder, data):
    (folder / "file").write_bytes(data)
    return read_text(folder / "file", 10**6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@settings(max_examples=300)
@given(text=strategies.text(ANY_SCRIPT))
@example(text="ho€st,fabric\nn1,a\n")
@example(text="# coding: latin-1\nname: Zürich\n")
def test_unicode(encoding, text, tmp_path):
    assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF16_BE])
@settings(max_examples=300)
@given(text=strategies.text(ANY_SCRIPT))
def test_utf_16_in_either_byte_order(mark, text, tmp_path):
    text = f"name: {text}"
    assert read(tmp_path, mark + text.encode("utf-16-be")) == text
    assert read(tmp_path, mark[::-1] + text.encode("utf-16-le")) == text


@settings(max_examples=300)
@given(text=strategies.text(WESTERN))
def test_windows_1252(text, tmp_path):
    text = f"é: {text}"
    assert read(tmp_path, text.encode("cp1252")) == text


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"name: a\0b\n", b"na\x81e"])
def test_what_is_not_text_is_refused(data, tmp_path):
    with pytest.raises(InputError, match="not a text file"):
        read(tmp_path, data)
