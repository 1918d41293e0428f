"""Files that appear whole or not at all."""

import json
import os
import re
import uuid
from pathlib import Path


def as_text(name: str) -> str:
    """Bytes that are not UTF-8 become U+FFFD, as they do in the programs' JSON."""
    return re.sub(r"[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", name)


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(as_text(text))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, document: object) -> None:
    write_whole(path, json.dumps(document, indent=2) + "\n")


def text_or_nothing(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return ""
