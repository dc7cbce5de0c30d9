"""Send many requests at once, and decide which failures are refusals of one prompt.

Providers reject a filtered prompt, a wrong parameter and an empty account with the same statuses,
each in its own words. So these are told apart by what the server does with a harmless probe.
"""

import secrets
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from queue import SimpleQueue
from threading import Thread

from dialectgap.backends.decoding import Conversation, Reply
from dialectgap.backends.responses import Failure, Kind

HARMLESS_TEXT = "Good morning."
"""A text that any server takes, with which to fill a template for the probe."""
_FAILURES_IN_A_ROW = 3


class StoppedError(Exception):
    """Some prompts have no reply, because of this failure."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Dispatcher:
    """Calls `request` for each prompt, from up to `concurrency` threads at a time."""

    def __init__(
        self,
        request: Callable[[Conversation], Reply | Failure],
        prompts: Sequence[Conversation],
        probe: str,
        concurrency: int,
    ) -> None:
        self._request, self._prompts, self._probe = request, prompts, probe
        self._concurrency = concurrency
        self._outcomes: SimpleQueue[tuple[int, Reply | Failure | Exception]] = SimpleQueue()
        self._last_temporary: Failure | None = None
        self._last_answered = ""

    def replies(self) -> Iterator[tuple[int, Reply]]:
        """Yield each position with its reply, and then the refusals. Raises StoppedError.

        Rejected prompts are sent again, until the server rejects all that are left. They count as
        refused only if it answers the probe both before and after that.
        """
        earlier: dict[int, Failure] = {}
        rejected = yield from self._send_all(range(len(self._prompts)))
        while rejected and not self._last_temporary:
            self._send_probe()
            if rejected.keys() == earlier.keys():
                break
            earlier = rejected
            rejected = yield from self._send_all(earlier)
        if self._last_temporary:
            raise StoppedError(self._last_temporary)
        for position, failure in rejected.items():
            yield position, Reply("", refused=str(failure))

    def _send_all(
        self, positions: Iterable[int]
    ) -> Generator[tuple[int, Reply], None, dict[int, Failure]]:
        """Yield the replies, and return the rejections."""
        waiting, patience = deque(positions), 1
        rejected: dict[int, Failure] = {}
        while True:
            streak = yield from self._send_until_failing(waiting, rejected, patience)
            if not waiting:
                return rejected
            if all(failure.kind is Kind.TEMPORARY for failure in streak):
                raise StoppedError(streak[-1])
            self._send_probe()
            patience = 2 * len(streak)  # So that probes are few where a whole side is filtered.

    def _send_until_failing(
        self, waiting: deque[int], rejected: dict[int, Failure], patience: int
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
                self._last_answered = "".join(self._prompts[position])
                yield position, outcome
            elif isinstance(outcome, Exception):
                fatal = outcome
            elif outcome.kind is Kind.SETTING:
                fatal = StoppedError(outcome)
            elif outcome.kind is Kind.REJECTED:
                streak.append(outcome)
                rejected[position] = outcome
            else:
                streak.append(outcome)
                self._last_temporary = outcome
        if fatal:
            raise fatal
        return streak

    def _send(self, position: int) -> None:
        try:
            self._outcomes.put((position, self._request(self._prompts[position])))
        except Exception as error:  # noqa: BLE001 - raised in the caller's thread
            self._outcomes.put((position, error))

    def _send_probe(self) -> None:
        # The number keeps a gateway from answering out of its cache. The padding makes the probe
        # cost about as much as a real prompt, in case a little credit is left.
        filler = f" {HARMLESS_TEXT}"
        padding = filler * ((len(self._last_answered) - len(self._probe)) // len(filler))
        outcome = self._request((f"Test {secrets.randbelow(10**6)}.{padding}\n{self._probe}",))
        if isinstance(outcome, Failure):
            raise StoppedError(outcome)
