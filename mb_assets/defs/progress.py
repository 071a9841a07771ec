"""Progress in a run's log."""

import logging
import time
from collections.abc import Callable

_SECONDS_BETWEEN_LOGS = 5


def logged_progress(log: logging.Logger, subject: str) -> Callable[[int, int], None]:
    logged_at = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at > _SECONDS_BETWEEN_LOGS:
            logged_at = time.monotonic()
            log.info("%s: %d of %d", subject, done, total)

    return report
