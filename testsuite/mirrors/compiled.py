# SPDX-License-Identifier: GPL-2.0-or-later
"""What the compiler makes of a declaration, read from its debugging information."""
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile  # type: ignore[import]

SCALARS = {2: "bool", 4: "float"}  # by DWARF's encoding; the others are integers
TRANSPARENT = {"DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type",
               "DW_TAG_restrict_type", "DW_TAG_atomic_type"}


class Mismatch(Exception):
    """A copy differs from its original, or the original is gone."""


def compile_c(*arguments: object) -> str:
    done = subprocess.run(["gcc", "-w", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise Mismatch("\n".join(re.findall(r".*(?:error|undefined).*", done.stderr)[:5]))
    return done.stdout


class Type:
    """A C type without its typedefs and qualifiers."""

    def __init__(self, entry: Any) -> None:
        while entry and entry.tag in TRANSPARENT:
            entry = self._below(entry)
        self.entry = entry
        self.kind: str = entry.tag.removeprefix("DW_TAG_").split("_")[0] if entry else "void"
        self.size: int = self.attribute(entry, "byte_size") or 0
        if self.kind in ("base", "enumeration"):
            self.kind = SCALARS.get(self.attribute(entry, "encoding"), "int")

    @staticmethod
    def attribute(entry: Any, name: str) -> Any:
        found = entry.attributes.get(f"DW_AT_{name}") if entry else None
        return found.value if found else None

    @staticmethod
    def _below(entry: Any) -> Any:
        has_type = "DW_AT_type" in entry.attributes
        return entry.get_DIE_from_attribute("DW_AT_type") if has_type else None

    @property
    def target(self) -> "Type":
        """What a pointer points to, an array holds or a function returns."""
        return Type(self._below(self.entry))

    @property
    def parameters(self) -> list["Type | None"]:
        """None stands for the dots of a variadic function."""
        children = self.entry.iter_children() if self.attribute(self.entry, "prototyped") else []
        return [Type(self._below(child)) if child.tag == "DW_TAG_formal_parameter" else None
                for child in children]

    @property
    def length(self) -> int:
        return int(self.attribute(next(self.entry.iter_children()), "upper_bound")) + 1

    def members(self, prefix: str = "", start: int = 0) -> Iterator["Member"]:
        """Those of nested structs too, in their place."""
        for child in self.entry.iter_children():
            inner = Type(self._below(child))
            name = prefix + (self.attribute(child, "name") or b"").decode()
            offset = start + self.attribute(child, "data_member_location")
            if inner.kind == "structure":
                yield from inner.members(f"{name}.", offset)
            else:
                yield Member(name, offset, inner)

    def __str__(self) -> str:
        if self.kind == "pointer":
            return f"{self.target}*"
        if self.kind == "subroutine":
            return f"{self.target}({', '.join(str(one or '...') for one in self.parameters)})"
        return f"{self.kind}{8 * self.size}" if self.kind in ("int", "float") else self.kind

    def stands_for(self, other: "Type") -> bool:
        """Whether the two are passed and stored alike. Signs and struct tags do not matter."""
        if self.kind != other.kind:
            return False
        if self.kind == "pointer":
            opaque = {self.target.kind, other.target.kind} & {"void"}
            return bool(opaque) or self.target.stands_for(other.target)
        if self.kind == "subroutine":
            ours, theirs = self.parameters, other.parameters
            return self.target.stands_for(other.target) and len(ours) == len(theirs) and all(
                one.stands_for(two) if one and two else one is two
                for one, two in zip(ours, theirs))
        return self.kind == "structure" or self.size == other.size


@dataclass
class Member:
    name: str
    offset: int
    type: Type

    def __str__(self) -> str:
        return f"{self.type} {self.name} at {self.offset}"


def types_of(file: Path, expressions: Iterable[str], flags: list[str],
             output: Path) -> dict[str, Type]:
    """The type of each expression or type name, as it is at the end of `file`."""
    asked = list(expressions)
    probes = "".join(f"__typeof__({one}) *probe_{i};\n" for i, one in enumerate(asked))
    source = output.with_suffix(".c")
    source.write_text(f'#include <stdbool.h>\n#include <stdint.h>\n#include "{file}"\n{probes}')
    compile_c(*flags, "-g", "-c", source, "-o", output)
    with output.open("rb") as stream:
        (unit,) = ELFFile(stream).get_dwarf_info().iter_CUs()
    found = {Type.attribute(entry, "name"): entry for entry in unit.get_top_DIE().iter_children()
             if entry.tag == "DW_TAG_variable"}
    return {one: Type(found[b"probe_%d" % i].get_DIE_from_attribute("DW_AT_type")).target
            for i, one in enumerate(asked)}
