"""Quantities in words."""


def size(count: float) -> str:
    power = min(max(int(count).bit_length() - 1, 0) // 10, 4)
    count, unit = count / 1024**power, ("B", "KiB", "MiB", "GiB", "TiB")[power]
    return f"{count:.0f} {unit}" if count >= 100 or unit == "B" else f"{count:.3g} {unit}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("us", 1e6)
    return f"{seconds * scale:.0f} {unit}" if seconds >= 100 else f"{seconds * scale:.3g} {unit}"


def table(rows: list[list[str]], left: int = 1) -> str:
    """The first `left` columns are set to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if k < left else cell.rjust(width)
            for k, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
