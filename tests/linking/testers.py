"""Inputs for ScaLAPACK's own testers, and a strict reading of what they print."""

import random
import re


def counted(*rows):
    return [str(len(rows[0])), *(" ".join(str(value) for value in row) for row in rows)]


def inputs(tester):
    """Returns input files for a tester, whose sizes exceed the stock ones and the first block."""
    grids = counted([1, 2, 1, 3], [1, 2, 4, 1])
    blocks = counted([3, 32])
    sides = [*counted([3]), *counted([2])]
    # On several ranks, ScaLAPACK's condition estimate sometimes hangs.
    threshold = "3.0" if tester == "llt" else "1.0"  # As in the stock files.
    endings = [[*grids, threshold, "F"], [*counted([1], [1]), threshold, "T"]]
    if tester == "lu":
        sizes = counted([2, 17, 13, 150], [2, 13, 13, 150])
        bodies = [[*sizes, *blocks, *sides, *ending] for ending in endings]
    elif tester == "llt":
        problems = [*counted([2, 17, 150]), *blocks, *sides]
        bodies = [["'U'", *problems, *endings[0]], *(["'L'", *problems, *end] for end in endings)]
    elif tester == "qr":
        sizes = counted([2, 13, 15, 150], [2, 17, 10, 110])
        bodies = [[*counted(["'QR'", "'QP'"]), *sizes, *counted([3, 32], [7, 32]), *grids, "5.0"]]
    elif tester == "ls":
        bodies = [[*counted([13, 7, 70], [5, 21, 70]), *counted([8]), *sides, *grids, "4.0"]]
    else:
        kinds = counted(["'GEN'", "'UTR'", "'LTR'", "'UPD'", "'LPD'"])
        bodies = [[*kinds, *counted([2, 15, 110]), *blocks, *grids, "1.0"]]
    return ["\n".join(["'title'", "'machine'", "'unused'", "6", *body, ""]) for body in bodies]


def pblas_input(kind, alpha, beta):
    """Returns an input for ?pb3tst, with first blocks of any size and replicated operands."""
    draw = random.Random(f"{kind}{alpha}{beta}")
    count = 8

    def line(*choices):
        return " ".join(str(draw.choice(choices)) for _ in range(count))

    def letters(choices):
        return line(*(f"'{letter}'" for letter in choices))

    def scalar(value):
        return f"({value}, {value / 2})" if kind in "cz" else str(value)

    lines = ["'title'", "'machine'", "'unused'", "6", "F", "T", "0", "3", "16.0", "10"]
    lines += [*counted([2, 1, 3], [2, 4, 1]), scalar(alpha), scalar(beta), str(count)]
    # The tester skips a TRANS that a complex rank-k update does not take.
    lines += [letters("NU"), letters("LR"), letters("NTC"), letters("NTC"), letters("UL")]
    lines += [line(0, *range(1, 26, 2)) for _ in "MNK"]
    for _ in "ABC":
        lines += [line(37), line(39), *(line(*range(1, 8)) for _ in range(4))]
        lines += [line(-1, 0, 0), line(-1, 0, 0), line(*range(1, 12)), line(*range(1, 12))]
    names = ["GEMM", "SYMM", "HEMM", "SYRK", "HERK", "SYR2K", "HER2K", "TRMM", "TRSM"]
    lines += [f"P{kind.upper()}{name:6}T" for name in names if kind in "cz" or name[0] != "H"]
    lines += [f"P{kind.upper()}{name:6}F" for name in ("GEADD", "TRADD")]
    return "\n".join([*lines, ""])


def complaints(output):
    """The testers exit with 0 whatever has failed, and count an overwrite as passed."""
    found = re.findall(
        r"(?m)^.*(?:FAILED|NaN|(?i:overwrite|illegal value|error code|unable)).*$", output
    )
    counts = [
        re.search(rf"(\d+) tests {outcome}", output)
        for outcome in ("completed and passed", "completed and failed", "skipped")
    ]
    if not all(counts) or [int(count[1]) > 0 for count in counts] != [True, False, False]:
        found.append(output[-600:])
    return found
