"""Runs rubato-study, and reads what it leaves in the folder `study`."""

import base64
import csv
import json
import re
import subprocess
import time
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path

TIME_LIMIT = 120
FOLDER = Path("study")


def command(arguments):
    return ["rubato-study", *(arguments.split() if isinstance(arguments, str) else arguments)]


def study(arguments, code=0):
    """Runs rubato-study, checks its exit code, and returns its standard error."""
    done = subprocess.run(
        command(arguments), capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


@contextmanager
def in_background(arguments):
    with subprocess.Popen(command(arguments), stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def script(**behaviour):
    """Tells the stand-ins how to behave, and forgets their earlier calls."""
    Path("script.json").write_text(json.dumps(behaviour))
    Path("calls").write_text("")


def calls(prefix):
    return [line for line in Path("calls").read_text().splitlines() if line.startswith(prefix)]


def runs_started():
    return re.findall(r"([\w-]+)\.json", "\n".join(calls("rubato solve gen")))


def column(name):
    with (FOLDER / "results.csv").open(newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def numbers(name):
    return [float(text) for text in column(name)]


def contents():
    return {path: path.read_bytes() for path in FOLDER.rglob("*") if path.is_file()}


class Page(HTMLParser):
    """Parses report.html. Each row of `points` maps headings to cells."""

    def __init__(self, folder=FOLDER):
        super().__init__()
        self.text, self.elements, self.sources, self._rows = "", set(), [], []
        self._in_cell = False
        self.source = (folder / "report.html").read_text()
        self.feed(self.source)
        headings = [*self._rows[0][:-1], "notes"]
        full_rows = (row for row in self._rows[1:] if len(row) > 1)
        self.points = [dict(zip(headings, row, strict=True)) for row in full_rows]
        self.groups = [row[0] for row in self._rows if len(row) == 1]
        self.figures = [base64.b64decode(uri.split(",")[1]).decode() for uri in self.sources]

    def column(self, heading):
        return [point[heading] for point in self.points]

    def handle_starttag(self, tag, attributes):
        self.elements.add(tag)
        self.sources += [value for key, value in attributes if key in ("src", "href")]
        if tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th"):
            self._rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self._rows[-1][-1] += data
