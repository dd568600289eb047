"""From a file's bytes to its text."""

import codecs
import json


class UndecodableError(ValueError):
    """A file's bytes are not valid text. `line` and `cause` say where and why."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line, self.cause = line, cause


def decode(data: bytes) -> str:
    r"""Decode UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Line endings become `\n`."""
    encoding = json.detect_encoding(data)
    if encoding == "utf-8-sig":
        data, encoding = data.removeprefix(codecs.BOM_UTF8), "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        # Single-byte encodings cannot be told apart, and a wrong guess would change the text in silence.
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        cause = f"byte 0x{data[error.start]:02x} is not valid {encoding.upper()}. Save the file as UTF-8."
        raise UndecodableError(line, cause) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
