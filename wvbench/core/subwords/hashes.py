"""The hash functions of fastText, finalfusion, floret and spaCy, each over many byte ranges at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Hashes = NDArray[np.uint64]

_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


@dataclass(frozen=True)
class Spans:
    """Ranges of `data`."""

    data: bytes
    starts: Indices
    lengths: Indices

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "Spans":
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        return cls(b"".join(texts), np.cumsum(lengths) - lengths, lengths)

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Spans":
        """Their UTF-8, which is encoded in one piece."""
        data = "".join(texts).encode(errors="surrogatepass")
        ends = np.fromiter(map(len, texts), np.intp, len(texts)).cumsum()
        bounds = character_starts(data)[np.append(0, ends)]
        return cls(data, bounds[:-1], np.diff(bounds))

    def texts(self) -> list[bytes]:
        ends = self.starts + self.lengths
        return [self.data[start:end] for start, end in zip(self.starts.tolist(), ends.tolist(), strict=True)]

    def steps(self, width: int) -> Iterator[tuple[Indices | slice, Indices]]:
        """For each whole run of `width` bytes in turn: which spans have one, and where it starts."""
        done = 0
        while done + width <= self.lengths.min(initial=len(self.data)) and len(self.starts):
            yield slice(None), self.starts + done
            done += width
        active = np.flatnonzero(self.lengths >= done + width)
        while len(active):
            yield active, self.starts[active] + done
            done += width
            active = active[self.lengths[active] >= done + width]

    def eight_bytes(self) -> Hashes:
        """The little-endian integer that starts at each byte, with zeros past the end."""
        return np.ndarray(len(self.data) + 9, "<u8", self.data + bytes(16), strides=(1,))


def character_starts(data: bytes) -> Indices:
    """Where each character of UTF-8 text starts, and where the last one ends."""
    return np.append(np.flatnonzero((np.frombuffer(data, np.uint8) & 0xC0) != 0x80), len(data))


def fasttext_fnv(spans: Spans) -> NDArray[np.uint32]:
    """32-bit FNV-1a, except that each byte is sign-extended, as C++'s `char` makes fastText do."""
    values = np.frombuffer(spans.data, np.int8).astype(np.uint32)
    return _fnv1a(spans, values, basis=np.uint32(2166136261), prime=16777619)


def finalfusion_fnv(spans: Spans) -> Hashes:
    """64-bit FNV-1a of the count of code points, as eight bytes, and then of the text in UTF-32."""
    wide = [text.decode(errors="replace").encode("utf-32-le") for text in spans.texts()]
    spans = Spans.of([(len(text) // 4).to_bytes(8, "little") + text for text in wide])
    values = np.frombuffer(spans.data, np.uint8)
    return _fnv1a(spans, values, basis=np.uint64(0xCBF29CE484222325), prime=0x100000001B3)


def _fnv1a(spans: Spans, values: np.ndarray, basis: np.unsignedinteger, prime: int) -> np.ndarray:
    hashes = np.full(len(spans.starts), basis)
    for active, positions in spans.steps(1):
        hashes[active] = (hashes[active] ^ values[positions]) * prime
    return hashes


def murmur64a(spans: Spans, seed: int) -> Hashes:
    """MurmurHash64A, which makes spaCy's keys."""
    factor, numbers = np.uint64(0xC6A4A7935BD1E995), spans.eight_bytes()
    hashes = np.uint64(seed) ^ (spans.lengths.astype(np.uint64) * factor)
    for active, positions in spans.steps(8):
        hashes[active] = (hashes[active] ^ (_fold(numbers[positions] * factor, 47) * factor)) * factor
    left = spans.lengths % 8
    tails = numbers[spans.starts + spans.lengths - left] & _LOW_BYTES[left]
    hashes = np.where(left, (hashes ^ tails) * factor, hashes)
    return _fold(_fold(hashes, 47) * factor, 47)


def murmur3(spans: Spans, seed: int) -> NDArray[np.uint32]:
    """MurmurHash3 x64 128, which floret uses, cut into four 32-bit numbers for each span."""
    first, second = np.uint64(0x87C37B91114253D5), np.uint64(0x4CF5AD432745937F)
    numbers = spans.eight_bytes()
    low, high = np.full((2, len(spans.starts)), seed, np.uint64)
    for active, positions in spans.steps(16):
        mixed = low[active] ^ (_rotate(numbers[positions] * first, 31) * second)
        low[active] = (_rotate(mixed, 27) + high[active]) * 5 + 0x52DCE729
        mixed = high[active] ^ (_rotate(numbers[positions + 8] * second, 33) * first)
        high[active] = (_rotate(mixed, 31) + low[active]) * 5 + 0x38495AB5
    left = spans.lengths % 16
    tails, lengths = spans.starts + spans.lengths - left, spans.lengths.astype(np.uint64)
    low ^= (_rotate((numbers[tails] & _LOW_BYTES[left.clip(0, 8)]) * first, 31) * second) ^ lengths
    high ^= (_rotate((numbers[tails + 8] & _LOW_BYTES[(left - 8).clip(0)]) * second, 33) * first) ^ lengths
    low, high = _avalanche(low + high), _avalanche(low + high + high)
    return np.stack([low + high, low + high + high], axis=1).astype("<u8", copy=False).view("<u4")


def _rotate(values: Hashes, bits: int) -> Hashes:
    return (values << np.uint64(bits)) | (values >> np.uint64(64 - bits))


def _fold(values: Hashes, bits: int) -> Hashes:
    return values ^ (values >> np.uint64(bits))


def _avalanche(values: Hashes) -> Hashes:
    values = _fold(values, 33) * np.uint64(0xFF51AFD7ED558CCD)
    return _fold(_fold(values, 33) * np.uint64(0xC4CEB9FE1A85EC53), 33)
