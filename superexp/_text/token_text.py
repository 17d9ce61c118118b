"""Two ways to write a token's bytes as text: ByteLevel's for files, and a readable one for people."""

import codecs
import unicodedata

from superexp._kernels.merge_list import BYTE_ORDER, PRINTABLE_BYTES

_LETTERS = dict(zip(BYTE_ORDER, [*PRINTABLE_BYTES, *range(256, 512 - len(PRINTABLE_BYTES))], strict=True))
_ALPHABET = "".join(chr(_LETTERS[byte]) for byte in range(256))
_BYTES = codecs.charmap_build(_ALPHABET)
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": "\\\\"}


def to_byte_level(token: bytes) -> str:
    """One printable character for each byte, as tokenizer.json writes tokens."""
    return codecs.charmap_decode(token, "strict", _ALPHABET)[0]


def from_byte_level(text: str) -> bytes | None:
    """The bytes that ByteLevel's characters stand for; None if `text` holds another character."""
    try:
        return codecs.charmap_encode(text, "strict", _BYTES)[0]
    except UnicodeEncodeError:
        return None


def _escape(character: str) -> str:
    point = ord(character)
    if character in _ESCAPES:
        return _ESCAPES[character]
    if 0xDC80 <= point <= 0xDCFF:
        return f"\\x{point - 0xDC00:02x}"
    # Controls and separators could steer a terminal, reorder a line or pass for a space.
    if character != " " and unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zs", "Zl", "Zp"):
        return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"
    return character


def readable(token: bytes) -> str:
    r"""Letters as they are, `\xNN` for part of a character, and escapes for what does not print."""
    text = token.decode(errors="surrogateescape")
    return text if text.isprintable() and "\\" not in text else "".join(map(_escape, text))


def printable(message: str) -> str:
    """A message that may quote users' text or paths, made safe for one line of a terminal."""
    return "".join(character if character == "\\" else _escape(character) for character in message)
