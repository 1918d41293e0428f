"""What ends the program early, and how it tells the user."""

import sys


class UsageError(Exception):
    """Bad arguments, or a folder that does not hold the study they describe."""


class Interrupted(BaseException):
    """A signal asked the program to stop."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
