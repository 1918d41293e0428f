"""Inputs for ScaLAPACK's own testers, and a strict reading of what they print."""

import re

GRIDS = [(1, 1), (2, 2), (1, 4), (3, 1)]


def counted(*rows):
    return [str(len(rows[0])), *(" ".join(str(value) for value in row) for row in rows)]


def inputs(tester, kind, grids=GRIDS):
    """The texts of the tester's input file. They reach past the stock sizes and the first block."""
    ending = counted(*zip(*grids, strict=True))
    # In float, ScaLAPACK's condition estimate sometimes hangs.
    estimate = "F" if kind == "s" else "T"
    sides = [*counted([2, 32]), *counted([3]), *counted([2])]
    bodies = {
        "lu": [[*counted([2, 17, 13, 150], [2, 13, 13, 150]), *sides, *ending, "1.0", estimate]],
        "llt": [
            [uplo, *counted([1, 17, 150]), *sides, *ending, "3.0", estimate]
            for uplo in ("'U'", "'L'")
        ],
        "qr": [
            [
                *counted(["'QR'"]),
                *counted([2, 13, 15, 150], [2, 17, 10, 110]),
                *counted([3, 32], [7, 32]),
                *ending,
                "5.0",
            ]
        ],
        "ls": [
            [
                *counted([15, 7, 70], [5, 21, 70]),
                *counted([8]),
                *counted([3]),
                *counted([2]),
                *ending,
                "4.0",
            ]
        ],
        "inv": [
            [
                *counted(["'GEN'", "'UPD'", "'LPD'"]),
                *counted([2, 15, 110]),
                *counted([3, 32]),
                *ending,
                "1.0",
            ]
        ],
    }
    return [
        "\n".join(["'title'", "'machine'", "'unused'", "6", *body, ""]) for body in bodies[tester]
    ]


def complaints(output):
    """The testers exit with 0 whatever has failed, and count an overwrite as passed."""
    found = re.findall(r"(?im)^.*(?:overwrite|FAILED$|NaN|illegal value|error code|unable).*$", output)
    counts = [
        re.search(rf"(\d+) tests {outcome}", output)
        for outcome in ("completed and passed", "completed and failed", "skipped")
    ]
    if not all(counts) or [int(count[1]) > 0 for count in counts] != [True, False, False]:
        found.append(output[-600:])
    return found
