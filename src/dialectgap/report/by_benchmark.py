"""What the library returns when it has one result for each benchmark."""

from collections.abc import Iterator, Mapping
from typing import Generic, Protocol, TypeVar

from dialectgap.errors import InputError, suggestion

JSON_FORMAT = 1


class _Concluded(Protocol):
    @property
    def conclusion(self) -> str: ...


F = TypeVar("F", bound=_Concluded)


class ByBenchmark(Generic[F]):
    """Iterate, or index by a benchmark's name or position."""

    def __init__(self, results: Mapping[str, F]) -> None:
        self._results = results

    def __iter__(self) -> Iterator[F]:
        return iter(self._results.values())

    def __contains__(self, each: object) -> bool:
        return each in self._results if isinstance(each, str) else each in self._results.values()

    def __len__(self) -> int:
        return len(self._results)

    def __getitem__(self, benchmark: str | int) -> F:
        if isinstance(benchmark, int):
            return list(self)[benchmark]
        if benchmark not in self._results:
            hint = suggestion(benchmark, self._results)
            raise InputError(f'There is no result for "{benchmark}".{hint}')
        return self._results[benchmark]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {each.conclusion}" for name, each in self._results.items())
