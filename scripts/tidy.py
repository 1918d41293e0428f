#!/usr/bin/python3
"""Usage: scripts/tidy.py BUILD_DIR FILE...

Runs clang-tidy on the translation units that hold any of the files. Nearly all of its time goes on
system headers, so a unit of the unity build costs little more than one file does.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def sources_of(unit: Path) -> set[Path]:
    included = re.findall(r'^#include "(/.*\.c(?:pp)?)"', unit.read_text(), re.MULTILINE)
    return {Path(source).resolve() for source in included or [unit]}


def findings(build: Path, unit: Path) -> str:
    # Warnings are left to the compiler that builds the project.
    command = ["clang-tidy", "-p", str(build), "--quiet", "--extra-arg=-w", str(unit)]
    # The unit may lie outside the source tree, so its settings are those nearest to its sources.
    settings = (folder / ".clang-tidy" for folder in min(sources_of(unit)).parents)
    command.append(f"--config-file={next(file for file in settings if file.exists())}")
    run = subprocess.run(command, capture_output=True, text=True)
    return "" if run.returncode == 0 else run.stdout or run.stderr


def main() -> int:
    build = Path(sys.argv[1])
    files = {Path(file).resolve() for file in sys.argv[2:]}
    commands = json.loads((build / "compile_commands.json").read_text())
    units = [unit for entry in commands if sources_of(unit := Path(entry["file"])) & files]
    units.sort(key=lambda unit: len(sources_of(unit)), reverse=True)
    status = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in filter(None, pool.map(lambda unit: findings(build, unit), units)):
            print(text, flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
