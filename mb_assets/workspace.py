"""The folder that holds a user's datasets, results and history."""

import hashlib
import os
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from mb_assets.errors import InputError

FORMAT = 1

# File systems stamp times coarsely, so a file this young could change again under the same stamp.
_SETTLING_SECONDS = 2


@dataclass(frozen=True)
class Workspace:
    """Paths inside one workspace. Nothing is written before `create`."""

    root: Path

    @classmethod
    def open(cls, root: str | Path | None = None) -> "Workspace":
        """The workspace at `root`, else at `MB_HOME`, else at ./mb-workspace."""
        root = root or os.environ.get("MB_HOME") or "mb-workspace"
        workspace = cls(Path(root).expanduser().resolve())
        if workspace.exists() and (found := workspace._marker.read_text().strip()) != str(FORMAT):
            raise InputError(
                f"The workspace {workspace.root} has format {found!r}, and this version of "
                f"mb-assets reads format {FORMAT}. Upgrade mb-assets to open it."
            )
        return workspace

    def exists(self) -> bool:
        return self._marker.is_file()

    def require(self) -> None:
        if not self.exists():
            raise InputError(
                f"There is no workspace at {self.root}. Start one with `mb demo` or `mb add`, "
                "or set MB_HOME to yours."
            )

    def create(self) -> None:
        if not self.exists():
            self.datasets.mkdir(parents=True, exist_ok=True)
            write_atomically(self._marker, f"{FORMAT}\n")

    @property
    def _marker(self) -> Path:
        return self.root / "format-version"

    @property
    def datasets(self) -> Path:
        return self.root / "datasets"

    @property
    def database(self) -> Path:
        return self.root / "mb.duckdb"

    @property
    def catalogs(self) -> Path:
        return self.root / "catalogs"

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def locks(self) -> Path:
        return self.root / "locks"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"

    def digest(self, path: Path) -> str:
        """SHA-256 of a file or of a folder's visible files, remembered until they are touched."""
        if path.is_dir():
            # Subfolders are never read, and one of them may be this workspace.
            files = sorted(file for file in path.glob("[!.]*") if file.is_file())
            return digest_text(repr([(file.name, self.digest(file)) for file in files]))
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        memo = self.cache / "digests" / digest_text(str(path))
        if memo.is_file():
            remembered_stamp, _, digest = memo.read_text().rpartition(" ")
            if remembered_stamp == stamp:
                return digest
        digest = digest_file(path)
        if time.time() - status.st_ctime > _SETTLING_SECONDS and os.access(self.root, os.W_OK):
            write_atomically(memo, f"{stamp} {digest}", durable=False)
        return digest


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_text(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def write_atomically(path: Path, text: str, *, durable: bool = True) -> None:
    """Replace a file so that readers, and a crash, see all of the old text or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_text(text, encoding="utf-8")
        if durable:
            flush_to_disk(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
