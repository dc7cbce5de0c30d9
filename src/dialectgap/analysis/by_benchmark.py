"""What the library returns when it has one finding for each benchmark."""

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

    def __init__(self, findings: Mapping[str, F]) -> None:
        self._findings = findings

    def __iter__(self) -> Iterator[F]:
        return iter(self._findings.values())

    def __len__(self) -> int:
        return len(self._findings)

    def __getitem__(self, benchmark: str | int) -> F:
        if isinstance(benchmark, int):
            return list(self)[benchmark]
        if benchmark not in self._findings:
            hint = suggestion(benchmark, self._findings)
            raise InputError(f'There is no result for "{benchmark}".{hint}')
        return self._findings[benchmark]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {each.conclusion}" for name, each in self._findings.items())
