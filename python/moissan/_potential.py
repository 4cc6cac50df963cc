"""A potential as the caller gives it, and which atom type each element gets."""

import os
import re
import shlex
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ._listener import Listener
from ._native import Engine
from ._types import PotentialWords, Style, Words

# In atomic mass units. Tables of masses differ by less, and cobalt and nickel by more.
_SAME_MASS = 0.1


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


def _is_nep_model(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b"nep" in file.read(8)


def symbol_in(name: str) -> str | None:
    """The chemical symbol in a parameter file's name for an element, such as `Si`, `Si(B)` or `Ni4`."""
    from ase.data import atomic_numbers

    match = re.match("[A-Z][a-z]?(?![A-Za-z])", name)
    return match[0] if match and match[0] in atomic_numbers else None


@dataclass
class Potential:
    style: list[str]
    coefficients: list[list[str]]
    modifications: list[list[str]]
    # The words after `kspace_style`, and after each `kspace_modify`.
    solver: tuple[list[str], list[list[str]]] | None

    @classmethod
    def of(
        cls,
        pair_style: Style,
        pair_coeff: Sequence[Words],
        pair_modify: Sequence[Words],
        kspace_style: Words | None,
        kspace_modify: Sequence[Words],
    ) -> "Potential":
        if kspace_style is None and kspace_modify:
            raise ValueError("kspace_modify needs a kspace_style")
        solver = None if kspace_style is None else (_split(kspace_style), _split_each(kspace_modify))
        if isinstance(pair_style, os.PathLike) or (isinstance(pair_style, str) and _is_nep_model(pair_style)):
            pair_style = ["nep", os.fspath(pair_style)]
        return cls(_split(pair_style), _split_each(pair_coeff), _split_each(pair_modify), solver)

    def needs_charges(self) -> bool:
        return any(
            re.fullmatch(r"([a-z/]+/)?coul/(cut|long|dsf|wolf)(/[a-z]+)?", word) for word in self.style
        )

    def for_elements(self, elements: Sequence[str]) -> "Potential":
        """A NEP model that is given alone gets an atom type for each of these. Any other potential stays as it is."""
        if self.coefficients or len(self.style) != 2 or self.style[0] != "nep":
            return self
        names = [elements] if isinstance(elements, str) else elements
        return replace(self, style=["nep"], coefficients=[["*", "*", self.style[1], *names]])

    def _sources(self) -> list[tuple[str, list[str]]]:
        """The file and the elements in each `* * FILE ELEMENTS`, and in the like for MEAM and for sub-styles."""
        sources = []
        for words in self.coefficients:
            style, rest = self.style[0], words[2:]
            if style.startswith("hybrid") and rest:
                style, *rest = rest
                rest = rest[1:] if rest and rest[0].isdigit() else rest
            if words[:2] != ["*", "*"] or len(rest) < 2 or _is_number(rest[0]) or style.startswith("table"):
                continue
            file, *names = rest
            if style.split("/")[0] == "snap":
                names = names[1:]
            if style.split("/")[0] == "meam" and "spline" not in style:
                # The library's elements come first, and then a second file or NULL.
                is_file = [name == "NULL" or "." in name or os.path.isfile(name) for name in names]
                names = names[is_file.index(True) + 1 :] if any(is_file) else []
            sources.append((file, names))
        return sources

    def names(self) -> list[str]:
        """Each atom type's element, as the last file that has one for it names it, or none without such a file."""
        columns = zip(*(names for _, names in reversed(self._sources())), strict=False)
        return [next((name for name in column if name != "NULL"), "NULL") for column in columns]

    def words(self) -> PotentialWords:
        return self.style, self.coefficients, self.modifications, self.solver

    def give_to(self, engine: Engine, listener: Listener) -> None:
        is_slab = self.solver is not None and any("slab" in words for words in self.solver[1])
        if is_slab and list(engine.cell()[3]) == [True, True, False]:
            engine.script("slab", "change_box all boundary p p f", listener)
        engine.set_potential(self.words(), listener)

    def give_for(self, species: Sequence[str], engine: Engine, listener: Listener) -> None:
        """Also warns of each atom type whose parameters are for another element than its atoms."""
        from ase.data import atomic_masses, atomic_numbers, chemical_symbols

        self.give_to(engine, listener)
        meant = [symbol_in(name) for name in self.names()]
        if self.style[0].split("/")[0] == "eam" and not meant:
            # A file for one element has no name in it, but it has just given its type a mass.
            meant = [
                symbol
                if abs(mass - atomic_masses[atomic_numbers[symbol]]) < _SAME_MASS
                else chemical_symbols[abs(atomic_masses - mass).argmin()]
                for symbol, mass in zip(species, engine.masses(), strict=True)
            ]
        for kind, (symbol, other) in enumerate(zip(species, meant, strict=False), 1):
            # X is ASE's name for no element.
            if other not in (None, symbol) and "X" not in (symbol, other):
                named = [file for file, _ in self._sources()] or [words[2] for words in self.coefficients]
                files = ", ".join(dict.fromkeys(named))
                message = f"atoms of type {kind} are {symbol}, but their parameters ({files}) are for {other}"
                warnings.warn(message, stacklevel=2)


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
