"""Find the returned workbooks of a collection, and tell how far each informant has got."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from dialectgap.collect.collection import WORKBOOKS, Collection, load
from dialectgap.collect.returned import ReturnedWorkbook, sentence_tables
from dialectgap.collect.workbook import FORMAT, STAMP_SHEET
from dialectgap.data.checks import Problem
from dialectgap.errors import InputError, refuse_newer_format
from dialectgap.progress import progress
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.records import read_sheets

_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".csv", ".tsv", ".zip"}


@dataclass(frozen=True)
class Status:
    """A collection, each informant's workbook, and all findings with the errors first."""

    collection: Collection
    work: list[ReturnedWorkbook]
    findings: list[Problem]


def status(folder: Path) -> Status:
    """Read every workbook under a folder. Raises InputError if it holds no collection."""
    collection = load(folder)
    findings: list[Problem] = []
    copies: dict[str, list[ReturnedWorkbook]] = defaultdict(list)
    paths = _spreadsheets(folder)
    with progress("Reading", len(paths), "workbooks") as advance:
        for path in paths:
            try:
                if found := _read(path, collection, expected=folder / WORKBOOKS in path.parents):
                    copies[found.informant.id].append(found)
            except InputError as error:
                findings.append(Problem("error", "file", str(error)))
            advance(1)
    findings += [
        Problem("warning", "file", f"{path} is not read: only .xlsx workbooks are.")
        for path in sorted((folder / WORKBOOKS).rglob("[!.~]*.*"))
        if path.is_file() and path not in paths
    ]
    for informant in collection.informants:
        if not copies[informant.id]:
            copies[informant.id].append(ReturnedWorkbook(collection, informant, None))
            copies[informant.id][0].warn("file", f"{informant.id} has no workbook.")
    work = [_one_copy(copies[informant.id], folder) for informant in collection.informants]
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
    tables = sentence_tables(sheets)
    stamp = {cells[0]: cells[1] for _, cells in sheets.get(STAMP_SHEET, ()) if cells[1:]}
    version = int(stamp["format"]) if stamp.get("format", "").isdecimal() else None
    refuse_newer_format(path, version, FORMAT)
    if stamp and stamp.get("collection") != collection.key:
        raise InputError(
            f"{path} was made for another collection. Move it away or, if only a sentence was "
            f'corrected since, delete its hidden sheet "{STAMP_SHEET}" and name it after its '
            "informant's id."
        )
    if stamp:
        informant = people.get(stamp.get("informant", "").casefold())
    elif expected or tables:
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
    workbook.format = version
    workbook.read(tables)
    return workbook


def _one_copy(copies: list[ReturnedWorkbook], folder: Path) -> ReturnedWorkbook:
    """Return one of an informant's workbooks, with an error if another has different rewrites.

    A copy with fewer rewrites may be a draft or a withdrawal. Only the organiser can tell, since
    email changes the dates of files.
    """
    first, *others = [copy for copy in copies if not _is_as_sent(copy, folder)] or copies
    for other in others:
        if other.content() != first.content():
            first.error(
                "file",
                f"{first.file} and {other.file} are both {first.informant.id}'s, and their "
                f"rewrites differ. Keep the one that was sent last, and move the other out of "
                f"{folder}.",
            )
        first.findings += [f for f in other.findings if f.level == "error" or f.check == "comment"]
    return first


def _is_as_sent(copy: ReturnedWorkbook, folder: Path) -> bool:
    """Tell the blank workbook that `assign` wrote from one that its informant has emptied."""
    name = f"{WORKBOOKS}/{copy.informant.id}.xlsx"
    if copy.rewrites or copy.findings or copy.file != str(folder / name):
        return False
    if copy.format != 1:
        return OutputFolder(folder).may_replace(name)
    # No hash of a format 1 workbook was recorded, but a program that saves one names itself here.
    with zipfile.ZipFile(folder / name) as parts:
        application = "docProps/app.xml"
        return application in parts.namelist() and b"Openpyxl" in parts.read(application)
