"""The error that a user can act on, and the phrases that its messages share."""

import pickle
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches


class InputError(ValueError):
    """A file or setting is at fault. The message names the place, the cause and the remedy."""


def listing(values: Iterable[object], *, most: int = 5) -> str:
    """Quote the first few values and count the rest."""
    quoted = [repr(value) for value in values]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt name, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listing(by_folded.values(), most=20)}."


def counted(number: int, noun: str) -> str:
    """A number with its noun, in the plural unless it is one."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Put a file's name before each line of an error that lacks it."""
    try:
        yield
    except InputError as error:
        lines = (line if file in line else f"{file}: {line}" for line in str(error).splitlines())
        raise InputError("\n".join(lines)) from None


def portable(error: BaseException) -> BaseException:
    """A copy of the error for another process. One that no user can act on keeps its traceback."""
    is_for_user = isinstance(error, InputError | OSError)
    copy = InputError(str(error)) if is_for_user else RuntimeError(repr(error))
    with suppress(Exception):
        if str(same := pickle.loads(pickle.dumps(error))) == str(error):
            copy = same
    if not is_for_user:
        copy.__notes__ = ["".join(traceback.format_exception(error))]
    return copy
