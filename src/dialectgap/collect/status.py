"""Find the returned workbooks of a collection, and tell how far each informant has got."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from dialectgap.collect.collection import WORKBOOKS, Collection, load
from dialectgap.collect.returned import ReturnedWorkbook
from dialectgap.collect.workbook import FORMAT, STAMP_SHEET
from dialectgap.data.checks import Finding
from dialectgap.errors import InputError, refuse_newer_format
from dialectgap.progress import progress
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.formats import read_sheets

_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".csv", ".tsv", ".zip"}


@dataclass(frozen=True)
class Status:
    """A collection, each informant's workbook, and all findings with the errors first."""

    collection: Collection
    work: list[ReturnedWorkbook]
    findings: list[Finding]


def status(folder: Path) -> Status:
    """Read every workbook under a folder. Raises InputError if it holds no collection."""
    collection = load(folder)
    findings: list[Finding] = []
    copies: dict[str, list[ReturnedWorkbook]] = defaultdict(list)
    paths = _spreadsheets(folder)
    with progress("Reading", len(paths), "workbooks") as advance:
        for path in paths:
            try:
                if found := _read(path, collection, expected=folder / WORKBOOKS in path.parents):
                    copies[found.informant.id].append(found)
            except InputError as error:
                findings.append(Finding("error", "file", str(error)))
            advance(1)
    findings += [
        Finding("warning", "file", f"{path} is not read: only .xlsx workbooks are.")
        for path in sorted((folder / WORKBOOKS).rglob("[!.~]*.*"))
        if path.is_file() and path not in paths
    ]
    for informant in collection.informants:
        if not copies[informant.id]:
            copies[informant.id].append(ReturnedWorkbook(collection, informant, None))
            copies[informant.id][0].warn("file", f"{informant.id} has no workbook.")
    work = [_fullest(copies[informant.id]) for informant in collection.informants]
    findings += [finding for workbook in work for finding in workbook.findings]
    return Status(collection, work, sorted(findings, key=lambda f: f.level != "error"))


def _spreadsheets(folder: Path) -> list[Path]:
    # Office programs keep lock files, and macOS its metadata, under such names.
    paths = (p for p in folder.rglob("*") if p.is_file() and not p.name.startswith(("~$", ".")))
    return sorted(p for p in paths if p.suffix.lower() in {".xlsx", ".xlsm", *_OTHER_FORMATS})


def _read(path: Path, collection: Collection, *, expected: bool) -> ReturnedWorkbook | None:
    """Return a workbook of this collection, or None for an unrelated file."""
    people = {informant.id.casefold(): informant for informant in collection.informants}
    words = re.findall(r"[^\s()]+", path.stem.casefold())
    named = next((people[word] for word in words if word in people), None)
    expected = expected or named is not None
    if path.suffix.lower() in _OTHER_FORMATS:
        if expected or path.suffix.lower() in {".xls", ".ods", ".numbers"}:
            raise InputError(f"{path} is not read. Save it as .xlsx, and move this one away.")
        return None
    sheets = read_sheets(path)
    if STAMP_SHEET in sheets:
        informant = people.get(_owner(path, sheets.pop(STAMP_SHEET), collection).casefold())
    elif expected:
        informant = named
    else:
        return None
    if informant is None:
        raise InputError(
            f"{path} belongs to no informant of this collection. Move it away or, if its hidden "
            "sheet was lost, name it after its informant's id."
        )
    if named not in (None, informant):
        raise InputError(
            f"{path} is a copy of {informant.id}'s workbook. Rename it or, if {path.stem} filled "
            f'it in, delete its hidden sheet "{STAMP_SHEET}".'
        )
    workbook = ReturnedWorkbook(collection, informant, str(path))
    workbook.read(sheets)
    return workbook


def _owner(path: Path, rows: list[NumberedRow], collection: Collection) -> str:
    stamp = {cells[0]: cells[1] for _, cells in rows if cells[1:]}
    version = stamp.get("format", "")
    refuse_newer_format(path, int(version) if version.isdecimal() else None, FORMAT)
    if stamp.get("collection") != collection.key:
        raise InputError(
            f"{path} was made for another collection. Move it away or, if only a sentence was "
            f'corrected since, delete its hidden sheet "{STAMP_SHEET}" and name it after its '
            "informant's id."
        )
    return stamp.get("informant", "")


def _fullest(copies: list[ReturnedWorkbook]) -> ReturnedWorkbook:
    """Return the copy that has all the others' rewrites. File dates are unreliable after email."""

    def content(copy: ReturnedWorkbook, *, typed: bool) -> Counter[tuple[str, ...]]:
        rewrites = (r for r in copy.rewrites if r.change_type or not typed)
        return Counter((r.sentence, r.text, r.change_type if typed else "") for r in rewrites)

    best = max(copies, key=lambda a: (len(a.rewrites), content(a, typed=True).total()))
    for other in (copy for copy in copies if copy is not best):
        if any(content(other, typed=t) - content(best, typed=t) for t in (False, True)):
            both = f"{best.file} and {other.file} are both {best.informant.id}'s"
            best.error("file", f"{both}, and their rewrites differ. Keep one.")
        elif 0 < len(other.rewrites) < len(best.rewrites):
            fault = f"{other.file} is passed over for {best.file}, which has more rewrites."
            best.warn("file", f"{fault} If some were withdrawn, remove that one.")
        # A copy that could not be read may be the fuller one.
        best.findings += [f for f in other.findings if f.level == "error"]
    return best
