#!/usr/bin/env python3
"""Checks that each folder of gpu/, formats/ and cli/ includes only the layers before it.

Usage: layers.py [ROOT]. Prints each breach, and exits with 1 if there is any.
"""

import graphlib
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The layers of each tree, lowest first. A subfolder belongs to its layer.
LAYERS = {
    "gpu": "base text math api kernel schemes runtime cpu cuda engine".split(),
    "formats": "text io json asn1 records keys jose x509 file_set shard".split(),
    "cli": (
        "system terminal output keys job records files certs shards arguments bench commands"
    ).split(),
}
# The layers of other trees that any layer of a tree may include.
IMPORTS = {
    "gpu": [],
    "formats": ["gpu/base", "gpu/text"],
    "cli": ["gpu/base", "gpu/text", "gpu/api", *(f"formats/{name}" for name in LAYERS["formats"])],
}
# The only source outside a layer. It is above them all.
MAIN = "cli/main.cpp"
# Each folder in it is a scheme. The files beside those folders are the registry.
SCHEMES = "gpu/schemes"

SOURCE_SUFFIXES = (".h", ".hpp", ".c", ".cc", ".cpp", ".cu", ".cuh", ".inc", ".h.in")
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


def layer_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def scheme_of(path: str) -> str | None:
    parts = path.split("/")
    return parts[2] if layer_of(path) == SCHEMES and len(parts) > 3 else None


def allowed_layers(source: str) -> list[str]:
    """The layers that a source may include. Empty if it lies in no layer."""
    tree, folder = source.split("/")[:2]
    layers = LAYERS[tree]
    if source != MAIN:
        if folder not in layers:
            return []
        layers = layers[: layers.index(folder) + 1]
    return IMPORTS[tree] + [f"{tree}/{layer}" for layer in layers]


def includes(file: Path) -> Iterator[tuple[int, str]]:
    """The project's headers that a file includes, with their line numbers."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            header = posixpath.normpath(match[2])
            if match[1] == '"' or header.split("/")[0] in LAYERS:
                yield number, header


def find_breaches(root: Path) -> Iterator[str]:
    files = [file for tree in LAYERS for file in sorted((root / tree).rglob("*"))]
    sources = [file for file in files if file.name.endswith(SOURCE_SUFFIXES)]
    if not sources:
        yield f"{root}: no sources"
    schemes: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for file in sources:
        source = file.relative_to(root).as_posix()
        allowed = allowed_layers(source)
        if not allowed:
            loose = source == layer_of(source)
            yield f"{source}: " + ("a loose source" if loose else "its folder is not a known layer")
            continue
        own = scheme_of(source)
        for number, header in includes(file):
            other = scheme_of(header)
            if layer_of(header) not in allowed:
                yield f"{source}:{number}: {layer_of(source)} may not include {header}"
            elif own and not other and layer_of(header) == SCHEMES:
                yield f"{source}:{number}: a scheme may not include the registry's {header}"
            elif own and other and own != other:
                schemes.add(other, own)
    try:
        schemes.prepare()
    except graphlib.CycleError as cycle:
        yield f"{SCHEMES}: a cycle of includes: " + " -> ".join(cycle.args[1])


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    breaches = list(find_breaches(root))
    for breach in breaches:
        print(breach)
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main())
