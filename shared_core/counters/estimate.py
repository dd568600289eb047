"""Estimates the tokens of text without a vocabulary.

The estimate is a weighted sum over the text's UTF-8 bytes, whose first byte tells a character's script.
The weights are a least-squares fit to the larger of o200k_base and cl100k_base on chat, JSON, code and
42 languages, with a shortfall costing more than an excess. On English and data they also allow for
SmolLM2, which like many local models takes a token for each digit.
"""

from string import ascii_lowercase, ascii_uppercase, digits, punctuation

MARGIN = 0.25
_UNIT = 50
"""The weights are in fiftieths of a token, so that each fits in a byte."""


def _span(first: int, last: int) -> bytes:
    return bytes(range(first, last + 1))


def _table(values: dict[bytes, int]) -> bytes:
    by_byte = {byte: value for members, value in values.items() for byte in members}
    return bytes(by_byte.get(byte, 0) for byte in range(256))


_WEIGHTS = _table(
    {
        _span(0x00, 0x1F) + b"\x7f": 50,
        b"\n\r\t": 36,
        b" ": 15,
        # Letters that are rare in English mark a language, or an identifier, that splits into more pieces.
        b"aefinorsuwy": 3,
        b"bcdglmp": 11,
        b"ht": 14,
        b"qxz": 35,
        b"jkv": 65,
        ascii_uppercase.encode(): 16,
        digits.encode(): 42,
        punctuation.encode(): 35,
        _span(0xC2, 0xC3): 61,  # Western European accents
        _span(0xC4, 0xCD): 104,  # other Latin letters, combining marks
        _span(0xCE, 0xCF): 50,  # Greek
        _span(0xD0, 0xD1): 24,  # Cyrillic
        _span(0xD2, 0xD6): 108,  # extended Cyrillic, Armenian
        b"\xd7": 57,  # Hebrew
        _span(0xD8, 0xD9): 39,  # Arabic
        _span(0xDA, 0xDF): 58,  # Persian and Urdu letters
        b"\xe0": 93,  # Indic scripts, Thai
        b"\xe1": 101,  # Burmese, Georgian, Khmer, Vietnamese accents
        b"\xe2": 124,  # symbols
        b"\xe3": 46,  # kana
        _span(0xE4, 0xE9): 69,  # Han
        _span(0xEA, 0xED): 53,  # Hangul
        _span(0xEE, 0xEF): 60,  # full-width forms
        _span(0xF0, 0xF4): 141,  # emoji
    }
)

_SHAPES = _table(
    {
        ascii_lowercase.encode(): ord("a"),
        ascii_uppercase.encode(): ord("A"),
        digits.encode(): ord("0"),
        punctuation.encode(): ord("."),
        b" ": ord(" "),
    }
)
_BY_SHAPE = (
    # A change of kind starts a token: this is what prices base64, hashes and identifiers.
    (b"aA", 75),
    (b"0a", 44),
    (b"0A", 98),
    (b" 0", 21),
    (b".0", 14),
    (b".a", 16),
    # Long runs are seldom in a vocabulary, but indentation and pairs of marks are.
    (b"a" * 8, 64),
    (b"a" * 20, 117),
    (b"A" * 20, 248),
    (b"." * 6, 60),
    (b"  ", -24),
    (b"..", -25),
)

_ENDINGS = _table({b"aiou": ord("a"), b" ,.": ord(" ")})
_OPEN_ENDING = 18
"""The weight added for a word that ends in a, i, o or u, as few English words do."""

_IN_ANY_TEXT = ((b"th", -25), (b"you", -25))
_BEYOND_ASCII = (
    (b"\xd1\x96", 124),  # і, which tells Ukrainian and Kazakh from Russian
    (b"\xe0\xa4", -40),  # Devanagari
    (b"\xe0\xa5", -17),
    (b"\xe0\xa6", -33),  # Bengali
    (b"\xe0\xb8", -46),  # Thai
    (b"\xe0\xb9", -41),
    (b"\xe1\xba", -32),  # Vietnamese
    (b"\xe1\xbb", -67),
    (b"\xe2\x80", -84),  # typographic quotes and dashes
)


def estimate_tokens(text: str) -> int:
    """Estimate the tokens of `text` from its bytes, with no vocabulary."""
    data = text.encode(errors="surrogatepass")
    total = sum(data.translate(_WEIGHTS)) + _OPEN_ENDING * data.translate(_ENDINGS).count(b"a ")
    total += _weigh(data.translate(_SHAPES), _BY_SHAPE) + _weigh(data, _IN_ANY_TEXT)
    if not text.isascii():
        total += _weigh(data, _BEYOND_ASCII)
    return -(-total // _UNIT)


def _weigh(data: bytes, patterns: tuple[tuple[bytes, int], ...]) -> int:
    total = 0
    for pattern, weight in patterns:
        total += weight * data.count(pattern)
    return total
