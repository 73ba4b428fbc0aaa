"""The methods of run-time strings, and `int` of one."""

from collections.abc import Callable
from typing import Any, TypeVar

from docc.python._heap.strings import METHODS, code_at, codes_of, of_codes
from docc.python._host import effects
from docc.python._interp import operators
from docc.python._numpy.registry import inlined, primitive

F = TypeVar("F", bound=Callable[..., Any])


def _method(function: F) -> F:
    METHODS[function.__name__] = lowering = inlined(function)
    return lowering


@primitive
def _rely_on(holds: Any, what: str) -> None:
    effects.require_or_start_over(operators.truth(holds), f"{what} is not compiled.")


@inlined
def _ascii(text: Any) -> Any:
    """Its codes, for what needs Unicode's tables beyond those."""
    for code in codes_of(text):
        _rely_on(code < 128, "The class or case of a character beyond ASCII")
        yield code


@inlined
def _is_space(code: Any) -> Any:
    if code < 128:
        return 9 <= code <= 13 or 28 <= code <= 32
    return 0x2000 <= code <= 0x200A or code in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@inlined
def _is_at(text: Any, part: Any, start: Any) -> Any:
    """The part must fit there."""
    return all(code_at(text, start + k) == code for k, code in enumerate(codes_of(part)))


@_method
def find(text: Any, part: Any, start: Any = 0, /) -> Any:
    first = max(start + len(text), 0) if start < 0 else start
    for position in range(first, len(text) - len(part) + 1):
        if _is_at(text, part, position):
            return position
    return -1


@_method
def index(text: Any, part: Any, start: Any = 0, /) -> Any:
    position = find(text, part, start)
    if position < 0:
        raise ValueError("substring not found")
    return position


@_method
def count(text: Any, part: Any, /) -> Any:
    found = position = 0
    while position + len(part) <= len(text):
        is_here = _is_at(text, part, position)
        found += is_here
        position += max(len(part), 1) if is_here else 1
    return found


@_method
def startswith(text: Any, part: Any, /) -> Any:
    if isinstance(part, tuple):
        return any(startswith(text, each) for each in part)
    return len(part) <= len(text) and _is_at(text, part, 0)


@_method
def endswith(text: Any, part: Any, /) -> Any:
    if isinstance(part, tuple):
        return any(endswith(text, each) for each in part)
    return len(part) <= len(text) and _is_at(text, part, len(text) - len(part))


@inlined
def _with_separators(separator: Any, pieces: Any) -> Any:
    is_first = True
    for piece in pieces:
        if not is_first:
            yield from codes_of(separator)
        yield from codes_of(piece)
        is_first = False


@_method
def join(separator: Any, pieces: Any, /) -> Any:
    return of_codes(_with_separators(separator, pieces))


@_method
def split(text: Any, sep: Any = None) -> Any:
    pieces, start = [], 0
    if sep is None:
        for position in range(len(text) + 1):
            if position == len(text) or _is_space(code_at(text, position)):
                if position > start:
                    pieces.append(text[start:position])
                start = position + 1
        return pieces
    if not sep:
        raise ValueError("empty separator")
    while (position := find(text, sep, start)) >= 0:
        pieces.append(text[start:position])
        start = position + len(sep)
    pieces.append(text[start:])
    return pieces


@_method
def replace(text: Any, old: Any, new: Any, /) -> Any:
    return join(new, split(text, old)) if old else join("", (x + new for x in _after_nothing(text)))


@inlined
def _after_nothing(text: Any) -> Any:
    yield text[:0]
    yield from text


@_method
def strip(text: Any, chars: Any = None, /) -> Any:
    start, stop = 0, len(text)
    while start < stop and (_is_space(code_at(text, start)) if chars is None else text[start] in chars):
        start += 1
    while start < stop and (_is_space(code_at(text, stop - 1)) if chars is None else text[stop - 1] in chars):
        stop -= 1
    return text[start:stop]


@_method
def lower(text: Any, /) -> Any:
    return of_codes(code + 32 * (65 <= code <= 90) for code in _ascii(text))


@_method
def upper(text: Any, /) -> Any:
    return of_codes(code - 32 * (97 <= code <= 122) for code in _ascii(text))


@_method
def isdigit(text: Any, /) -> Any:
    return len(text) > 0 and all(48 <= code <= 57 for code in _ascii(text))


@_method
def isalpha(text: Any, /) -> Any:
    return len(text) > 0 and all(97 <= code | 32 <= 122 for code in _ascii(text))


@_method
def isspace(text: Any, /) -> Any:
    return len(text) > 0 and all(_is_space(code) for code in codes_of(text))


@inlined
def to_int(text: Any) -> Any:
    """Python reads any other text than a sign and digits, or raises."""
    signs = 1 if len(text) > 1 and code_at(text, 0) in (43, 45) else 0
    _rely_on(len(text) > 0, "int of an empty string")
    number = 0
    for position in range(signs, len(text)):
        digit = code_at(text, position) - 48
        _rely_on(0 <= digit <= 9, "int of a string with more than a sign and digits")
        number = number * 10 + digit
    return -number if signs and code_at(text, 0) == 45 else number
