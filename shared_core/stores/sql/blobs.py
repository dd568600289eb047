"""The bytes of records and of blocks. All that is stored carries a checksum, so damage is never silent."""

import json
import struct
import zlib
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from shared_core.stores.codec import damaged

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode
_LARGE = 1 << 20


def dump(data: Any) -> bytes:
    return _encode(data).encode()


def load(record: bytes) -> Any:
    try:
        return _decode(record.decode())[0]
    except ValueError:
        raise damaged("it is not JSON") from None


def seal(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4, "little")


def unseal(blob: object) -> bytes:
    # The CRC-32 of any data followed by its own CRC-32 is this constant.
    if not isinstance(blob, bytes) or zlib.crc32(blob) != 0x2144DF1C:
        raise damaged("its checksum is wrong")
    return blob[:-4]


def pack(records: Sequence[bytes]) -> bytes:
    """A block: the records' lengths, then the records, compressed."""
    data = b"".join([struct.pack(f"<{len(records)}I", *map(len, records)), *records])
    # Other writers wait for this, so a huge record gets the quickest level.
    return seal(zlib.compress(data, 6 if len(data) < _LARGE else 1))


def unpack(block: bytes, count: int, places: Sequence[int]) -> list[bytes]:
    """The records at `places` (rising) of a block of `count`. Inflates only as far as the last of them."""
    try:
        stream = zlib.decompressobj()
        lengths = struct.unpack(f"<{count}I", stream.decompress(unseal(block), 4 * count))
        ends = [0, *accumulate(lengths)]
        data = stream.decompress(stream.unconsumed_tail, ends[places[-1] + 1] or 1)
    except (zlib.error, struct.error):
        raise damaged("its block cannot be unpacked") from None
    return [data[ends[place] : ends[place + 1]] for place in places]
