# SPDX-License-Identifier: GPL-2.0-or-later
"""Compare plugins/ with the Slurm source in each folder that is named."""
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from mirrors.compiled import Mismatch, Type, compile_c, types_of
from mirrors.originals import (ASSUMPTIONS, CALLERS, LATER_ENTRIES, ORIGINALS, PARTS, PLUGINS,
                               Original)

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]

# As much of configure's output as declarations depend on.
CONFIG = {
    "1": "_GNU_SOURCE USE_ALIAS HAVE_SCHED_SETAFFINITY HAVE_STRLCPY HAVE___BUILTIN_BSWAP64 "
         "SLURM_API_CURRENT SLURM_API_AGE SLURM_API_MAJOR "
         "SLURMCTLD_PORT SLURMCTLD_PORT_COUNT SLURMD_PORT SLURMDBD_PORT",
    '""': "SLURM_PREFIX SLURM_VERSION_STRING SLURM_MAJOR SLURM_MINOR SLURM_MICRO",
}
DECLARATIONS = [r"^(struct (?:slurm|spank)_\w+) \{", r"^#define (SLURM_\w+)",
                r"^extern [^(;]*\b(\w+);", r"^typedef .*\(\*(slurm_\w+)\)",
                r"^(?!static|typedef)\w[\w *]*?\b(?!sj_)(\w+)\("]
PACKED_NODE = r"""
#include "src/slurmd/slurmd/slurmd.h"
#include "slurm/host.h"

static uint16_t map[64];
slurmd_conf_t *conf = &(slurmd_conf_t){
    .hostname = "host", .node_name = "node7", .spooldir = "/spool", .conffile = "/slurm.conf",
    .cpus = 32, .boards = 1, .sockets = 2, .cores = 16, .threads = 1, .actual_threads = 2,
    .core_spec_cnt = 3, .block_map_size = 64, .block_map = map, .block_map_inv = map};

void log_oom(const char *file, int line, const char *function) { abort(); }
void fatal_abort(const char *format, ...) { abort(); }
char *slurm_get_extra_conf_path(const char *name) { return NULL; }
void sj_options_locate(const char *beside, char *path, size_t size) {}
int sj_errprintf(struct sj_error *err, const char *format, ...) { return -1; }

struct sj_places sj_places_of_node(const char *node, const char *path)
{
    struct sj_places places = {0};
    strcpy(places.node, node);
    return places;
}

int main(void)
{
    for (struct sj_host_node node; conf->threads <= 2 && !sj_host_node(&node, 0); conf->threads++) {
        printf("%s %d %d\n", node.places.node, node.allocatable_cores, node.hides_threads);
        conf->cpu_spec_list = "0-2";
    }
}
"""

Verdict = tuple[str, str]  # what was checked, and what is wrong with it or ""


class Slurm:
    """A source tree, and compiling against it."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder, scratch
        meta = dict(re.findall(r"^\s*(\w+):\s*(\S+)", (folder / "META").read_text(), re.M))
        major, minor, micro = (int(meta[key]) for key in ("Major", "Minor", "Micro"))
        self.version, self.release = meta["Version"], (major, minor)
        (scratch / "slurm").mkdir()
        (scratch / "slurm/slurm_version.h").write_text(
            (folder / "slurm/slurm_version.h.in").read_text().replace(
                "#undef SLURM_VERSION_NUMBER",
                f"#define SLURM_VERSION_NUMBER {major << 16 | minor << 8 | micro}"))
        (scratch / "config.h").write_text("".join(
            f"#define {name} {value}\n" for value in CONFIG for name in CONFIG[value].split()))
        self.flags = ["-std=gnu11", "-DNDEBUG", f"-include{scratch}/config.h", f"-I{scratch}",
                      f"-I{folder}"]
        self.our_flags = [*self.flags, f"-I{TOP}/common", f"-iquote{TOP}/plugins",
                          f"-iquote{TOP}/contrib"]

    def file(self, original: Original) -> Path:
        for name in original.file.split():
            if (self.folder / "src" / name).exists():
                return self.folder / "src" / name
        raise Mismatch(f"Slurm has none of: {original.file}")

    def has(self, original: Original) -> bool:
        return self.release <= original.until

    def theirs(self, file: Path, expressions: Iterable[str]) -> dict[str, Type]:
        return types_of(file, expressions, self.flags, self.scratch / "theirs.o")

    def ours(self, file: Path, expressions: Iterable[str]) -> dict[str, Type]:
        return types_of(file, expressions, self.our_flags, self.scratch / "ours.o")


def as_length(constant: str) -> str:
    """A type that holds a constant's 32 bits."""
    return f"char[(unsigned)({constant}) + 1L]"


def difference(ours: Type, theirs: Type) -> str:
    return "" if ours.stands_for(theirs) else f"ours is {ours}, Slurm's is {theirs}"


def struct_difference(ours: Type, theirs: Type, original: Original) -> str:
    for one, two in zip_longest(ours.members(), theirs.members()):
        if not one and not original.whole:
            return ""
        # Our names leave words out, but a member that has moved among its like must show.
        if not (one and two and one.offset == two.offset and one.type.stands_for(two.type)
                and re.search(original.renamed.get(one.name) or re.sub("[._]", ".*", one.name),
                              two.name)):
            return f"ours has {one}, Slurm's has {two}"
    return "" if ours.size == theirs.size else f"{ours.size} bytes, Slurm's has {theirs.size}"


def declared(headers: list[Path]) -> set[str]:
    text = "".join(header.read_text() for header in headers)
    return {name for pattern in DECLARATIONS for name in re.findall(pattern, text, re.M)}


def check_declarations(slurm: Slurm) -> Iterator[Verdict]:
    headers = sorted((TOP / "plugins/slurm").glob("*.h"))
    for name in sorted((declared(headers) - PARTS) ^ set(ORIGINALS)):
        yield name, "is in only one of plugins/slurm/ and testsuite/mirrors/originals.py"
    asked: dict[Path, dict[str, str]] = defaultdict(dict)
    our_side = {}
    for name, original in ORIGINALS.items():
        if slurm.has(original) and name in declared(headers):
            their_name = original.name or name
            our_side[name] = as_length(name) if name.isupper() else name
            asked[slurm.file(original)][name] = (
                as_length(their_name) if name.isupper() else their_name)
    everything = slurm.scratch / "everything.h"
    everything.write_text("".join(f'#include "{header}"\n' for header in headers))
    copies = slurm.ours(everything, our_side.values())
    for file, names in asked.items():
        originals = slurm.theirs(file, names.values())
        for name, expression in names.items():
            ours, theirs = copies[our_side[name]], originals[expression]
            if name.isupper():
                same = ours.length == theirs.length
                yield name, "" if same else f"{ours.length - 1}, Slurm's is {theirs.length - 1}"
            elif name.startswith("struct "):
                yield name, struct_difference(ours, theirs, ORIGINALS[name])
            else:
                yield name, difference(ours, theirs)


def check_assumptions(slurm: Slurm) -> Iterator[Verdict]:
    for fact in filter(slurm.has, ASSUMPTIONS):
        (found,) = slurm.theirs(slurm.file(fact), [as_length(fact.name)]).values()
        yield fact.name, "" if found.length == 2 else "is false"


def strings_of(array: str, text: str) -> list[str]:
    found = re.search(rf"{array}\[\] = \{{(.*?)\}}", text, re.S)
    if not found:
        raise Mismatch(f"there is no array {array}")
    return re.findall(r'"(\w+)"', found[1])


def entry_points(slurm: Slurm, original: Original) -> dict[str, Type]:
    file = slurm.file(original)
    (table,) = slurm.theirs(file, [original.name]).values()
    return {name: member.type for name, member in
            zip(strings_of("syms", file.read_text()), table.members(), strict=True)}


def check_plugins(slurm: Slurm) -> Iterator[Verdict]:
    loader = (slurm.folder / "src/common/plugin.c").read_text()
    for name, original in PLUGINS.items():
        file, wanted = TOP / "plugins" / name, entry_points(slurm, original)
        text = compile_c(*slurm.our_flags, "-E", file)
        exported = set(re.findall(r'visibility\("default"\)\)\)[\s\w*#"/.-]*?(\w+)\(', text))
        if original.name.startswith("slurm_"):  # SPANK's hooks alone are optional
            for entry in sorted(set(wanted) - exported):
                yield entry, f"{name} lacks it"
        for entry, ours in slurm.ours(file, (f"&{one}" for one in sorted(exported))).items():
            if entry[1:] in wanted:
                yield entry[1:], difference(ours, wanted[entry[1:]])
            elif entry in ("&init", "&fini"):
                result = {"int32": "int"}.get(str(ours.target.target), str(ours.target.target))
                same = not ours.target.parameters and f"{result} (*{entry[1:]})(void)" in loader
                yield f"{entry[1:]} of {name}", "" if same else f"Slurm does not call a {ours}"


def check_callers(slurm: Slurm) -> Iterator[Verdict]:
    for name, (variable, original) in CALLERS.items():
        file, offered = TOP / "plugins" / name, entry_points(slurm, original)
        (table,) = slurm.ours(file, [variable]).values()
        names = strings_of("names", compile_c(*slurm.our_flags, "-E", "-P", file))
        for entry, member in zip(names, table.members(), strict=True):
            if entry in offered:
                yield f"{entry} as {name} calls it", difference(member.type, offered[entry])
            elif slurm.release >= LATER_ENTRIES.get(entry, (0, 0)):
                yield f"{entry} as {name} calls it", "Slurm lacks it"


def check_packed_node(slurm: Slurm) -> Iterator[Verdict]:
    """Run Slurm's own pack_slurmd_conf_lite(), and our reader on what it wrote."""
    main, program = slurm.scratch / "packed_node.c", slurm.scratch / "packed_node"
    packer = ["slurmd/common/slurmstepd_init.c", "common/pack.c", "common/xmalloc.c"]
    reader = ["plugins/slurm/host.c", "common/machine/cpuset.c", "common/base/text.c"]
    main.write_text(PACKED_NODE)
    compile_c(*slurm.our_flags, "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections",
              "-Wl,--export-dynamic-symbol=conf,--export-dynamic-symbol=pack_slurmd_conf_lite",
              main, "-o", program, *(slurm.folder / "src" / one for one in packer),
              *(TOP / one for one in reader))
    done = subprocess.run([program], capture_output=True, text=True, timeout=60)
    same = done.stdout == "node7 29 1\nnode7 30 0\n"
    yield "the packed node", "" if same else f"is read as {done.stdout!r}"


def check(folder: Path) -> bool:
    verdicts: list[Verdict] = []
    with tempfile.TemporaryDirectory() as scratch:
        slurm = Slurm(folder.resolve(), Path(scratch))
        for part in (check_declarations, check_assumptions, check_plugins, check_callers,
                     check_packed_node):
            try:
                verdicts.extend(part(slurm))
            except Mismatch as error:
                verdicts.append((part.__name__, str(error)))
    faults = [f"{what}: {fault}" for what, fault in verdicts if fault]
    print(*faults, f"Slurm {slurm.version}: {len(verdicts) - len(faults)} passed, "
          f"{len(faults)} failed", sep="\n", flush=True)
    return not faults


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        if not Path(argument, "META").exists():
            sys.exit(f"{argument} is not Slurm's source: it has no file META")
    sys.exit(not all([check(Path(argument)) for argument in sys.argv[1:]]))
