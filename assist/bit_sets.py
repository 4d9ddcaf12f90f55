"""Sets of places as the bits of an int, so that one operation covers a whole memory.

A number for each place is a list of such sets, one for each binary digit, the lowest first (a bit-sliced index).
"""

from collections.abc import Iterable, Iterator, Sequence


def tally(sets: Iterable[int]) -> list[int]:
    """For each place, how many of the sets hold it."""
    digits: list[int] = []
    for carry in sets:
        for power, digit in enumerate(digits):
            digits[power], carry = digit ^ carry, digit & carry
        if carry:
            digits.append(carry)
    return digits


def above(digits: Sequence[int], limit: int) -> int:
    """The places whose number is greater than the limit."""
    if limit >> len(digits):
        return 0
    greater = 0
    for power, digit in enumerate(digits):
        greater = greater & digit if limit >> power & 1 else greater | digit
    return greater


def highest_first(places: int) -> Iterator[int]:
    binary, found = f"{places:b}", -1
    while (found := binary.find("1", found + 1)) >= 0:
        yield len(binary) - 1 - found
