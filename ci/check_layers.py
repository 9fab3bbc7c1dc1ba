"""Checks that each folder includes and links only the folders that lie below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders in one tuple may not use each other.
LAYERS: list[tuple[str, ...]] = [
    ("proto",),
    ("system/base",),
    ("system/tensor",),
    ("system/format",),
    ("system/driver",),
    ("system/tdt", "system/dump", "system/profiling"),
    ("system/debugger",),
    ("system/tools",),
    ("emulator/device",),
    ("emulator/aicpu",),
    ("emulator/daemon",),
    ("emulator/lib",),
    ("scenarios/calls",),
    ("scenarios/lab",),
    ("scenarios/engine",),
    ("scenarios/search", "scenarios/replay"),
    ("scenarios/cli",),
    ("scenarios/gtest",),
    ("fuzz",),
    ("tests",),
]
RANKS = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer}
TOP_FOLDERS = {folder.split("/")[0] for folder in RANKS}

# The emulator must not share code with what it is there to test.
SYSTEM_OPEN_TO_EMULATOR = {"system/base", "system/tensor", "system/format"}

INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)
TARGET = re.compile(r"(?:add_library|add_executable|npurig_add_schema)\((\w+)")
LINK = re.compile(r"target_link_libraries\(([^)]*)\)")


def folder_of(path: str) -> str | None:
    return next((folder for folder in RANKS if path.startswith(folder + "/")), None)


def may_use(user: str, used: str) -> bool:
    if user.startswith("emulator/") and used.startswith("system/"):
        return used in SYSTEM_OPEN_TO_EMULATOR
    return user == used or RANKS[used] < RANKS[user]


def uses(texts: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Yields each file, a name that it uses, and the file which that name stands for."""
    builds = {path: text for path, text in texts.items() if path.endswith("CMakeLists.txt")}
    homes = {target: path for path, text in builds.items() for target in TARGET.findall(text)}
    for path, text in texts.items():
        for header in INCLUDE.findall(text):
            if header.split("/")[0] in TOP_FOLDERS:
                yield path, header, header
    for path, text in builds.items():
        for target in " ".join(LINK.findall(text)).split():
            if target in homes:
                yield path, target, homes[target]


def violations(root: Path) -> Iterator[str]:
    texts = {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for top in sorted(TOP_FOLDERS)
        for path in sorted((root / top).rglob("*"))
        if path.suffix in {".h", ".c", ".cc", ".def"} or path.name == "CMakeLists.txt"
    }
    for path, name, home in uses(texts):
        user, used = folder_of(path), folder_of(home)
        if user is None or used is None:
            yield f"{path}: uses {name}, and one of the two is in a folder that has no layer"
        elif not may_use(user, used):
            yield f"{path}: {user} may not use {name}, which is in {used}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    found = list(violations(root))
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
