"""Get the files of the XNLIvar release: from a local copy, the cache, or the authors' commit."""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from dialectgap.errors import InputError
from dialectgap.progress import progress

log = logging.getLogger(__name__)

REPOSITORY = "https://github.com/hitz-zentroa/XNLIvar"
COMMIT = "a01f93831664a801da0f13b4857d7a9e8f802f8f"
URL = f"https://raw.githubusercontent.com/hitz-zentroa/XNLIvar/{COMMIT}/"
LICENCE = (
    "XNLIvar is by Bengoetxea, Gonzalez-Dios and Agerri (2025) and their informants, "
    "under CC BY-NC 4.0: credit them, and do not use it commercially."
)
PROMPTS = "scripts/generative/config.json"
_TIMEOUT_SECONDS = 8

SHA256 = {
    "data/ablation-es/xnli-native-var-es-no-rep.tsv": (
        "37e4a1d9c0a4e76ed6265eefcae6dbab37be532f582244b92300f4155817420d"
    ),
    "data/ablation-eu/xnli-native-var-eu-NO-REPETITION.tsv": (
        "981bba955844cec8634b594c915879c47a9f5931947446ea2243471e671fee26"
    ),
    "data/ablation-eu/xnli-native-var-eu-less-biz.tsv": (
        "7bb0b8b6ead07bea8357d6b74abdf203e98d1781c3578eefa149dd9f594635b5"
    ),
    "data/ablation-eu/xnli-native-var-eu-less-gip.tsv": (
        "85f53cb24e4c48576987f9af76da37452517ed43cf891f4b3e5c011f5873d247"
    ),
    "data/es/xnli-es-original.tsv": (
        "ca1693ff0eea0d8f36ec2119a9ba3598759435a11c54c20771b7c70ceedc8d15"
    ),
    "data/es/xnli-es-var.tsv": ("36b1f845420e8d4435e32d5530ca94a699202bb313806e5504d4b9da097c8e36"),
    "data/es/xnli-eu2es-native.tsv": (
        "dd035460d2e4120ea07c91f9824173512fbfc491d6cdd9d08cb978ccf66a270a"
    ),
    "data/eu/xnli-eu-native.tsv": (
        "2d56c992ede0c59f6e322ee5149b095c8e468f4352d22f43e1ae7108e9fcae29"
    ),
    "data/eu/xnli-eu-original.tsv": (
        "fd7fcb90cb090a41121e0abf67398671ffafcb8c60b7cb84d26d2b32b219efcc"
    ),
    "data/eu/xnli-eu-var.tsv": ("6b98f042da4cb279f67ad085c391388e5086e6d721cb15d106f6bd725f4e01a9"),
    "data/translations/xnli-es2en-native.tsv": (
        "3e1c5d2003689452a3f656471d108526dee602796ed6ec1458258aa7704652b2"
    ),
    "data/translations/xnli-es2en-var.tsv": (
        "1bb56e309af5dde048a4a607c45b0dcdf01e483f441f1b57df8451329ba99d9f"
    ),
    "data/translations/xnli-eu2en-native.tsv": (
        "cb0724bb43487f7a300570dd36941af0ecf0a41292f54644c3d64f7949be104e"
    ),
    "data/translations/xnli-eu2en-var.tsv": (
        "ab7274c37b0b0d289639587025948b12a8d6e97a8eef7ee2640d9a930a14d084"
    ),
    "scripts/generative/config.json": (
        "ac790f6e594c96528baf5caa21a2f504e57e188062e4a45dbf01cdd35cf9ab88"
    ),
}


def cache_folder() -> Path:
    """Return the folder that holds the downloaded release."""
    root = os.environ.get("DIALECTGAP_CACHE") or platformdirs.user_cache_path("dialectgap")
    return Path(root) / "xnlivar" / COMMIT[:12]


def local_copy() -> Path | None:
    """Return the folder that DIALECTGAP_XNLIVAR names, if it is set."""
    folder = os.environ.get("DIALECTGAP_XNLIVAR")
    return Path(folder).expanduser() if folder else None


def is_present(files: Iterable[str]) -> bool:
    """Tell whether these files can be read, intact, without a download."""
    return all(_is_intact(local_copy() or cache_folder(), file) for file in files)


def fetch(files: Iterable[str], copy_from: Path | None = None) -> Path:
    """Return a folder that holds these files of the release, each with the right checksum.

    What the cache lacks is downloaded, or copied from `copy_from`. Raises InputError if a file
    cannot be had or differs from the pinned commit's.
    """
    files = list(files)
    if copy_from is None and (folder := local_copy()):
        _check_copy(folder, files)
        return folder
    if copy_from is not None:
        _check_copy(copy_from, files)
    cache = cache_folder()
    if missing := [file for file in files if not _is_intact(cache, file)]:
        log.info(LICENCE)
        with progress("Fetching XNLIvar", len(missing), "files") as advance:
            for file in missing:
                _retrieve(file, cache, copy_from)
                advance(1)
    return cache


def _is_intact(folder: Path, file: str) -> bool:
    path = folder / file
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == SHA256[file]


def _check_copy(folder: Path, files: list[str]) -> None:
    for file in files:
        if not _is_intact(folder, file):
            fault = "has the wrong checksum" if (folder / file).exists() else "is missing"
            raise InputError(
                f"{folder / file} {fault}. The folder must be an unchanged copy of {REPOSITORY} "
                f"at commit {COMMIT[:12]}, with LF line ends. To use edited files, pass them as "
                "--standard and --variant."
            )


def _retrieve(file: str, cache: Path, copy_from: Path | None) -> None:
    import pooch
    import requests

    def copy(url: str, target: str, caller: object) -> None:
        shutil.copyfile((copy_from or Path()) / file, target)

    pooch.get_logger().setLevel(logging.WARNING)
    target = cache / file
    downloader = copy if copy_from else pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(URL + file, SHA256[file], target.name, target.parent, downloader=downloader)
    except (requests.RequestException, ValueError) as error:
        cause = "wrong checksum" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"Could not download {URL + file} ({cause}). Try again, or clone {REPOSITORY} "
            f"elsewhere, check out {COMMIT[:12]}, and run `dialectgap data fetch --from DIR` "
            "or set DIALECTGAP_XNLIVAR=DIR."
        ) from error
