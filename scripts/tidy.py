#!/usr/bin/python3
"""Usage: scripts/tidy.py BUILD_DIR FILE...

Runs clang-tidy on those of the files that the build compiles.

Nearly all of clang-tidy's time goes on system headers, so files with the same flags are checked
as one translation unit. Two of them may use one private name, so a batch that fails is split, and
only a file that fails on its own is reported.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BATCH = 8


def batches(build: Path, files: set[Path]) -> list[list[Path]]:
    by_flags = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if file.resolve() in files:
            by_flags[entry["command"].partition(" -o ")[0]].append(file)
    return [same[i : i + BATCH] for same in by_flags.values() for i in range(0, len(same), BATCH)]


def findings(build: Path, batch: list[Path]) -> list[str]:
    # Warnings are left to the compiler that builds the project.
    command = ["clang-tidy", "-p", str(build), "--quiet", "--extra-arg=-w", str(batch[-1])]
    command += [f"--extra-arg=-include{file}" for file in batch[:-1]]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode == 0:
        return []
    if len(batch) == 1:
        return [run.stdout or run.stderr]
    half = len(batch) // 2
    return findings(build, batch[:half]) + findings(build, batch[half:])


def main() -> int:
    build = Path(sys.argv[1])
    work = batches(build, {Path(file).resolve() for file in sys.argv[2:]})
    status = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for texts in pool.map(lambda batch: findings(build, batch), work):
            for text in texts:
                print(text, flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
