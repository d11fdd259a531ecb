import gzip
import io
import sys

import pytest

from structlearn.errors import InputError
from structlearn.formats.text import read_lines

GZIPPED = gzip.compress(b"some words\n" * 100, mtime=0)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", "blå\n\nhus\n".encode(), "utf-8"),
        ("a.txt", "\ufeffblå\r\n\r\nhus".encode(), "utf-8"),
        ("a.txt", "blå\r\rhus\r".encode(), "utf-8"),
        ("a.txt", "blå\n\nhus\n".encode("latin-1"), "latin-1"),
        ("a.txt", "blå\r\n\r\nhus\r\n".encode("utf-16"), "utf-16"),
        ("a.GZ", gzip.compress("blå\n\nhus\n".encode(), mtime=0), "utf-8"),
    ],
)
def test_ways_of_saving_give_the_same_lines(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content)
    assert list(read_lines(tmp_path / name, encoding)) == ["blå", "", "hus"]


def test_lines_survive_chunk_boundaries(tmp_path):
    lines = ["å" * (number % 7) for number in range(100_000)] + ["x" * 3_000_000]
    (tmp_path / "a").write_bytes("\r\n".join(lines).encode())
    assert list(read_lines(tmp_path / "a")) == lines


def test_unicode_line_separators_are_ordinary_characters(tmp_path):
    (tmp_path / "a").write_bytes("a\u2028b\x85c\x0cd\n".encode())
    assert list(read_lines(tmp_path / "a")) == ["a\u2028b\x85c\x0cd"]


def test_standard_input_is_left_open(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("blå\n".encode()), "ascii"))
    assert list(read_lines("-")) == ["blå"]
    assert not sys.stdin.closed


BAD_FILES = {
    "latin-1": ("a", b"ok\n" * 50_000 + b"bl\xe5\n", "utf-8", r"a, line 50001: .*`encoding=`"),
    "cut-character": ("a", b"ok\nbl\xc3", "utf-8", r"line 2: .*`encoding=`"),
    "utf-16": ("a", "ok\n".encode("utf-16"), "utf-8", r"line 1: .*`encoding=`"),
    "utf-16-no-bom": ("a", "ok\n".encode("utf-16-le"), "utf-8", r"line 1: .*`encoding=`"),
    "not-utf-16": ("a", b"okay", "utf-16", r"line 1: .*`encoding=`"),
    "unknown-encoding": ("a", b"ok", "klingon", "Unknown encoding 'klingon'"),
    "not-a-text-encoding": ("a", b"ok", "base64", "Unknown encoding 'base64'"),
    "gzip-no-suffix": ("a", GZIPPED, "utf-8", r"needs the suffix \.gz"),
    "not-gzip": ("a.gz", b"plain text", "utf-8", "not a gzip file"),
    "cut-gzip": ("a.gz", GZIPPED[:-12], "utf-8", "cut short"),
    "altered-gzip": ("a.gz", GZIPPED[:10] + b"\xff" * 30, "utf-8", "damaged"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_unreadable_content_names_its_cause(tmp_path, case):
    name, content, encoding, message = BAD_FILES[case]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_lines(tmp_path / name, encoding))


@pytest.mark.parametrize("name", ["missing.txt", "."])
def test_a_path_that_is_not_a_file(tmp_path, name):
    with pytest.raises(InputError, match="Cannot read"):
        list(read_lines(tmp_path / name))
