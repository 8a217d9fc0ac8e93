"""Binary files that hold as many of one thing as a trial of a limit asks for."""

import ctypes
import struct

import small_files
from sending import SECOND, START, varint

JFR_WORDS = ["root", "class", "field", "id", "name", "boolean", "2"]
PERF_MMAP, PERF_FORK, PERF_ATTRIBUTES = 1, 7, 64


def jfr_element(tag: str, attributes: dict[str, int], children: int = 0) -> bytes:
    """An attribute's value is the place of a word. The children must follow."""
    pairs = (number for key, value in attributes.items()
             for number in (JFR_WORDS.index(key), value))
    return b"".join(map(varint, [JFR_WORDS.index(tag), len(attributes), *pairs, children]))


def jfr_event(kind: int, body: bytes) -> bytes:
    """As the JDK does, it pads the size to four bytes."""
    size = len(body) + 5
    return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21,
                  kind]) + body


def jfr(types: int = 1, fields: int = 0, constants: int = 0) -> bytes:
    """A chunk with no events. Type 2 is a boolean, and the last type has the fields."""
    words = JFR_WORDS + [str(3 + number) for number in range(types - 1)]
    first = JFR_WORDS.index("2")
    metadata = jfr_event(0, b"".join([
        bytes(3), varint(len(words)),
        *(b"\3" + varint(len(word)) + word.encode() for word in words),
        jfr_element("root", {}, types + fields),
        jfr_element("class", {"id": first, "name": JFR_WORDS.index("boolean")}),
        *(jfr_element("class", {"id": first + number}) for number in range(1, types)),
        jfr_element("field", {"class": first}) * fields]))
    # A key has two bytes that vary within a run, and two that number the run.
    run = b"".join(bytes([low & 127 | 128, low >> 7 | 128, 0, 0, 0])
                   for low in range(min(constants, 1 << 14)))
    pool = b"".join(run.replace(bytes(3), bytes([high & 127 | 128, high >> 7, 0]))
                    for high in range((constants >> 14) + 1))[:5 * constants]
    checkpoint = jfr_event(1, bytes(4) + b"\1\2" + varint(constants) + pool)
    header = struct.pack(">HH7QI", 2, 1, 68 + len(metadata) + len(checkpoint), 68 + len(metadata),
                         68, START * SECOND, SECOND, 0, SECOND, 1)
    return b"FLR\0" + header + metadata + checkpoint


def perf_record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def perf_events(count: int) -> bytes:
    """As `perf record -o -` starts. Each event is cpu-clock, with one counter."""
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join(
        perf_record(PERF_ATTRIBUTES, struct.pack("<IIQQQ32xQ", 1, 64, 0, 10**6, 0x10003, number))
        for number in range(count))


def perf_mapping(pid: int, page: int, module: int = 0) -> bytes:
    return perf_record(PERF_MMAP, struct.pack("<IIQQQ16s", pid, pid, page << 12, 4096, 0,
                                              b"/none/%d" % module))


def perf_modules(count: int) -> bytes:
    return perf_events(1) + b"".join(perf_mapping(1, 1, module) for module in range(count))


def perf_mappings(count: int) -> bytes:
    """A child that maps anything gets its own copy of its parent's 1,024 mappings."""
    whole, rest = divmod(count, 1024)
    return b"".join([
        perf_events(1), *(perf_mapping(1, page) for page in range(1024)),
        *(perf_record(PERF_FORK, struct.pack("<IIIIQ", pid, 1, pid, 1, 0)) + perf_mapping(pid, 0)
          for pid in range(2, whole + 1)),
        *(perf_mapping(whole + 1, page) for page in range(rest))])


def nettrace_samples(count: int) -> bytes:
    """After a block's first event, one takes a byte of flags, a byte of time and its payload."""
    first = small_files.nettrace_events((1, b"\2\0\0\0"))[4:]
    whole, rest = divmod(count, 10**6)
    blocks = [small_files.nettrace_block(2, first + b"\0\1\2\0\0\0" * (size - 1))
              for size in (10**6, rest)]
    return small_files.nettrace_start() + blocks[0] * whole + blocks[1] + small_files.NETTRACE_END


def nettrace_stacks(count: int, size: int) -> bytes:
    """Each has `size` bytes of addresses."""
    stack = struct.pack("<I", size) + bytes(size)
    step = 10**7 // len(stack)
    counts = {first: min(step, count - first) for first in range(0, count, step)}
    blocks = (small_files.nettrace_block(5, struct.pack("<II", 2 + first, some) + stack * some)
              for first, some in counts.items())
    return b"".join([small_files.nettrace_start(), *blocks, small_files.NETTRACE_END])


def segment_header(size: int) -> bytes:
    """Of a `.corecast` file. The checksum comes from the library that corecast is built with."""
    header = b"\x89CCAST\r\n" + struct.pack("<HHIIIQ", 1, 1, 0, size, size, 0)
    checksum = ctypes.CDLL("libxxhash.so.0").XXH32(header, ctypes.c_size_t(len(header)), 0)
    return header + struct.pack("<i", checksum)
