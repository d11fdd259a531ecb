"""What befalls the bytes of a file."""

_SLIPS = [
    b"\0",
    b"\t",
    b" ",
    b"\n",
    b"\n\n",
    b"\r",
    b'"',
    b",",
    b";",
    b":",
    b"#",
    b"\\",
    b"[",
    b"}",
]
_SLIPS += [b"-1", b"0", b"nan", b"1e999", b"9" * 12, b"9" * 5000, b"\xff", b"\xef\xbb\xbf", b"_"]
_SLIPS += ["²".encode(), "٣".encode(), b"null", b"\\ud800", b"[" * 3000, b"\x1b[2J", b".", b"-"]


def damaged_bytes(data, rng):
    """Other bytes, and how they came about."""
    start = int(rng.integers(len(data) or 1))
    stop = min(start + int(rng.choice([1, 1, 1, 2, 8, 60])), len(data))
    slip = _SLIPS[rng.integers(len(_SLIPS))]
    head, part, tail = data[:start], data[start:stop], data[stop:]
    changes = {
        "cut short": head,
        "without a start": tail,
        "with a gap": head + tail,
        "with a repeat": head + part + part + tail,
        "with a flipped bit": head + bytes(b ^ 1 << int(rng.integers(8)) for b in part) + tail,
        "with noise": head + rng.bytes(len(part)) + tail,
        f"with {slip[:12]} added": head + slip + part + tail,
        f"with {slip[:12]} in place": head + slip + tail,
    }
    name = rng.choice(list(changes), p=[0.08, 0.04, 0.15, 0.08, 0.1, 0.05, 0.25, 0.25]).item()
    return changes[name], f"{name} at byte {start}"
