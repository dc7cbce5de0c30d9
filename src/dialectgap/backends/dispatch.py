"""Send many requests at once, and decide which failures are the fault of one prompt.

Providers answer a filtered prompt, a wrong parameter and an empty account with the same statuses,
each in its own words. So these are told apart by what the server does with a harmless probe.
"""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from queue import SimpleQueue
from threading import Thread

from dialectgap.backends.decoding import Conversation, Reply
from dialectgap.backends.responses import Failure, Kind

HARMLESS_TEXT = "Good morning."
"""A text that any server takes, with which to fill a template for the probe."""
_FAILURES_IN_A_ROW = 3
# Server errors also come by chance, so a prompt must cause many before it is blamed for them.
_SERVER_ERRORS_TO_BLAME = 12


class StoppedError(Exception):
    """Some prompts have no reply, because of this failure."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Dispatcher:
    """Calls `request` for each prompt, from up to `concurrency` threads at a time.

    `request` tries up to `tries` times after a server error. `probe` sends a harmless prompt of
    about the length that it is given.
    """

    def __init__(
        self,
        prompts: Sequence[Conversation],
        request: Callable[[Conversation], Reply | Failure],
        probe: Callable[[int], Reply | Failure],
        *,
        concurrency: int,
        tries: int,
    ) -> None:
        self._prompts, self._request, self._probe = prompts, request, probe
        self._concurrency = concurrency
        self._rounds_after_errors = max(2, math.ceil(_SERVER_ERRORS_TO_BLAME / tries))
        self._outcomes: SimpleQueue[tuple[int, Reply | Failure | Exception]] = SimpleQueue()
        self._unavailable: Failure | None = None
        self._last_answered_length = 0

    def replies(self) -> Iterator[tuple[int, Reply]]:
        """Yield each position with its reply, and then the refusals. Raises StoppedError.

        Failed prompts are sent again, until the same ones have failed in two rounds or more. They
        count as refused only if the server answers the probe after every round.
        """
        failed = yield from self._send_all(range(len(self._prompts)))
        rounds = 1
        while failed and not self._unavailable:
            self._send_probe()
            errors = any(failure.kind is Kind.SERVER_ERROR for failure in failed.values())
            if rounds >= (self._rounds_after_errors if errors else 2):
                break
            again = yield from self._send_all(failed)
            failed, rounds = again, rounds + 1 if again.keys() == failed.keys() else 1
        if self._unavailable:
            raise StoppedError(self._unavailable)
        for position, failure in failed.items():
            yield position, Reply("", refused=str(failure))

    def _send_all(
        self, positions: Iterable[int]
    ) -> Generator[tuple[int, Reply], None, dict[int, Failure]]:
        """Yield the replies, and return the failures that a prompt may have caused."""
        waiting, patience = deque(positions), 1
        failed: dict[int, Failure] = {}
        while True:
            streak = yield from self._send_until_failing(waiting, failed, patience)
            if not waiting:
                return failed
            if all(failure.kind is Kind.UNAVAILABLE for failure in streak):
                raise StoppedError(streak[-1])
            self._send_probe()
            patience = 2 * len(streak)  # So that probes are few where a whole side is filtered.

    def _send_until_failing(
        self, waiting: deque[int], failed: dict[int, Failure], patience: int
    ) -> Generator[tuple[int, Reply], None, list[Failure]]:
        """Yield replies until `patience` requests fail in a row, and return those failures."""
        streak: list[Failure] = []
        fatal: Exception | None = None
        running = 0
        while True:
            while waiting and running < self._concurrency and len(streak) < patience and not fatal:
                # Unlike a pool's threads, a daemon does not keep Ctrl-C waiting for a time-out.
                Thread(target=self._send, args=(waiting.popleft(),), daemon=True).start()
                running += 1
            if not running:
                break
            position, outcome = self._outcomes.get()
            running -= 1
            if isinstance(outcome, Reply):
                streak, patience = [], _FAILURES_IN_A_ROW
                self._last_answered_length = sum(map(len, self._prompts[position]))
                yield position, outcome
            elif isinstance(outcome, Exception):
                fatal = outcome
            elif outcome.kind is Kind.SETTING:
                fatal = StoppedError(outcome)
            elif outcome.kind is Kind.UNAVAILABLE:
                streak.append(outcome)
                self._unavailable = outcome
            else:
                streak.append(outcome)
                failed[position] = outcome
        if fatal:
            raise fatal
        return streak

    def _send(self, position: int) -> None:
        try:
            self._outcomes.put((position, self._request(self._prompts[position])))
        except Exception as error:  # noqa: BLE001 - raised in the caller's thread
            self._outcomes.put((position, error))

    def _send_probe(self) -> None:
        # It costs about as much as a real prompt, in case a little credit is left.
        outcome = self._probe(self._last_answered_length)
        if isinstance(outcome, Failure):
            raise StoppedError(outcome)
