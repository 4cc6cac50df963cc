"""A potential as the caller gives it, and which atom type each element gets."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ._listener import Listener
from ._native import Engine
from ._types import Words


def _split(words: Words) -> list[str]:
    if not isinstance(words, str):
        return [str(word) for word in words]
    lexer = shlex.shlex(words, posix=True)
    # A backslash is part of a path on Windows.
    lexer.whitespace_split, lexer.escape = True, ""
    return list(lexer)


def _split_each(lines: Sequence[Words]) -> list[list[str]]:
    return [_split(line) for line in ([lines] if isinstance(lines, str) else lines)]


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def symbol_in(name: str) -> str | None:
    """The chemical symbol in a parameter file's name for an element, such as `Si` or `Si(B)`."""
    from ase.data import atomic_numbers

    match = re.match("[A-Z][a-z]?(?![A-Za-z])", name)
    return match[0] if match and match[0] in atomic_numbers else None


@dataclass
class Potential:
    style: list[str]
    coefficients: list[list[str]]
    modifications: list[list[str]]

    @classmethod
    def of(cls, pair_style: Words, pair_coeff: Sequence[Words], pair_modify: Sequence[Words]) -> "Potential":
        return cls(_split(pair_style), _split_each(pair_coeff), _split_each(pair_modify))

    def names(self) -> list[str]:
        """The elements in `* * FILE ELEMENTS`, or none for any other form."""
        words = self.coefficients[-1] if self.coefficients else []
        return words[3:] if len(words) > 3 and words[:2] == ["*", "*"] and not _is_number(words[2]) else []

    def give_to(self, engine: Engine, listener: Listener) -> None:
        engine.set_potential(self.style, self.coefficients, self.modifications, listener)


def species_of_types(
    present: Sequence[str], names: Sequence[str], species: Sequence[str] | None
) -> list[str]:
    """The chemical symbol of each atom type: as given, or as the potential names them, or the only one present."""
    from ase.data import atomic_numbers

    symbols = [symbol for symbol in map(symbol_in, names) if symbol]
    if species is not None:
        symbols = [species] if isinstance(species, str) else list(species)
    elif not names or len(symbols) < len(names):
        if len(present) > 1 or len(names) > 1:
            raise ValueError(f"say which element each atom type is, as in species={list(present)}")
        symbols = list(present) or ["X"]
    if unknown := [symbol for symbol in symbols if symbol not in atomic_numbers]:
        raise ValueError(f"{unknown[0]!r} in species is not a chemical symbol")
    if strangers := [symbol for symbol in present if symbol not in symbols]:
        raise ValueError(
            f"the atoms have {', '.join(strangers)}, but the atom types are {', '.join(symbols)}"
        )
    return symbols
