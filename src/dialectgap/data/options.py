"""The options that describe a user's tables, for the command line and for `read_benchmark`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, SkipValidation
from pydantic.dataclasses import dataclass

from dialectgap.data.layout import FramePart, Join, Kind, Layout, PairBy, Part
from dialectgap.errors import InputError
from dialectgap.options import CONFIG, Flag, Options, with_plain_errors
from dialectgap.storage.files import StrPath, as_paths
from dialectgap.storage.text import Encodings, encoding_of
from dialectgap.storage.toml import validate
from dialectgap.tasks.choice import GoldForm
from dialectgap.tasks.matching import Match
from dialectgap.tasks.numbers import DecimalMark

TableLike: TypeAlias = StrPath | Any
"""A file, a pandas DataFrame, or one split of a Hugging Face data set."""
Variants: TypeAlias = TableLike | Sequence[TableLike] | Mapping[str, TableLike]
Names = Annotated[
    str | Sequence[str] | None,
    BeforeValidator(lambda names: (names,) if isinstance(names, str) else tuple(names or ())),
]


def _repeatable(metavar: str, described: str, name: str | None = None) -> Flag:
    return Flag(metavar, f"{described} Repeatable.", name, list[str] | None)


@with_plain_errors
@dataclass(frozen=True, config=CONFIG)
class TableOptions(Options):
    """The user's own tables, and how their rows are read."""

    standard: Annotated[
        SkipValidation[TableLike], Flag("FILE", "A table of standard examples.", type=Path | None)
    ]
    variants: Annotated[
        SkipValidation[Variants],
        Flag("FILE", "A table of their variants. Repeatable.", "--variant", list[Path] | None),
    ] = ()
    _: KW_ONLY
    dialect_columns: Annotated[
        Names,
        _repeatable("NAME", "A column of --standard with one dialect's texts.", "--dialect-column"),
    ] = ()
    references: Annotated[
        SkipValidation[StrPath | Sequence[StrPath]],
        Flag(
            "FILE",
            "A reference for each standard row, one a line. Repeatable.",
            "--reference",
            list[Path] | None,
        ),
    ] = ()
    task: Annotated[Kind | None, Flag(None, "What an item asks for. [default: label]")] = None
    text_columns: Annotated[
        Names, _repeatable("NAME", "A column with a text.", "--text-column")
    ] = ()
    label_column: Annotated[str | None, Flag("NAME", "The column with the gold answer.")] = None
    choice_columns: Annotated[
        Names, _repeatable("NAME", "A column with an option, or with all.", "--choice-column")
    ] = ()
    id_column: Annotated[str | None, Flag("NAME", "The column with each item's id.")] = None
    source_column: Annotated[
        str | None, Flag("NAME", "The column that groups items, such as those on one passage.")
    ] = None
    labelled: bool | None = True
    labels: Annotated[
        str | Sequence[str] | None,
        BeforeValidator(lambda names: names.split(",") if isinstance(names, str) else names),
        Flag("A,B,C", "All labels, in the order in which they are numbered from 0.", type=str),
    ] = None
    gold: Annotated[GoldForm | None, Flag(None, "How the gold answer names an option.")] = None
    match: Annotated[Match | None, Flag(None, "How an open answer is compared.")] = None
    decimal: Annotated[DecimalMark | None, Flag(None, "The decimal mark. [default: .]")] = None
    languages: Annotated[
        tuple[str, str] | None,
        BeforeValidator(lambda codes: codes.split(",") if isinstance(codes, str) else codes),
        Flag("FROM,TO", "For a translation: the two languages' codes.", type=str),
    ] = None
    pair_by: Annotated[
        PairBy | None, Flag(None, "How variants find their standard rows. [default: id, else text]")
    ] = None
    encoding: Annotated[
        Encodings, _repeatable("[FILE=]NAME", "The encoding of one table or all, if not UTF-8.")
    ] = None
    skip_bad_rows: Annotated[
        bool, Flag(None, "Leave out the pairs that are in error, and count them.")
    ] = False
    accept: Annotated[
        Names, _repeatable("CHECK", "Turn a doubt that you have looked into into a note.")
    ] = ()

    def layout(self) -> Layout:
        """Return what a benchmark file for these tables would say. Raises InputError if wrong."""
        if isinstance(self.variants, Mapping):
            parts = [
                self._part(table, str(name), str(name)) for name, table in self.variants.items()
            ]
        elif isinstance(self.variants, Sequence) and not isinstance(self.variants, str):
            parts = [self._part(table, f"variant {n}") for n, table in enumerate(self.variants, 1)]
        else:
            parts = [self._part(self.variants, "variant")]
        standard = self._part(self.standard, "standard")
        if self.references and isinstance(standard, FramePart):
            raise InputError("With a data frame, put the references in one of its columns.")
        join = tuple(Join(file=file) for file in as_paths(self.references))
        standard = standard.model_copy(update={"join": join})
        keys = {key: value for key, value in vars(self).items() if key in Layout.model_fields}
        keys["name"] = (parts[0] if len(parts) == 1 else standard).file.stem or "benchmark"
        keys["columns"] = {
            "texts": self.text_columns or None,
            "choices": self.choice_columns or None,
            "label": self.label_column,
            "id": self.id_column,
            "source": self.source_column,
        }
        return validate(Layout, keys | {"standard": standard, "variants": parts}, standard.file)

    def _part(self, table: TableLike, name: str, dialect: str | None = None) -> Part:
        if not isinstance(table, str | PathLike):
            return FramePart(file=Path(name), frame=table, dialect=dialect)
        file = Path(table)
        return Part(file=file, encoding=encoding_of(file, self.encoding), dialect=dialect)
