"""Other people's published files: pinned addresses, checksums, a cache and `MB_MIRROR`."""

import os
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path

from mb_assets.errors import InputError
from mb_assets.sources.source import Source
from mb_assets.workspace import Workspace


@dataclass(frozen=True)
class PublishedFile:
    """A file at a fixed address. `sha256` is None where none is known."""

    url: str
    sha256: str | None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def path(self, workspace: Workspace) -> Path:
        """Where the file is, or will be once it is fetched."""
        return (_mirror() or workspace.cache / "published") / self.name

    def is_at_hand(self, workspace: Workspace) -> bool:
        return self.path(workspace).is_file()

    def digest(self, workspace: Workspace) -> str:
        return self.sha256 or workspace.digest(self.path(workspace))

    def fetch(self, workspace: Workspace) -> None:
        """Verify the file. A missing or damaged one is downloaded, unless there is a mirror."""
        path = self.path(workspace)
        if path.is_file() and self.sha256 in (None, workspace.digest(path)):
            return
        if _mirror():
            fault = f"fails its checksum (SHA-256 {self.sha256})" if path.exists() else "is missing"
            raise InputError(
                f"{path} {fault}. Copy it from {self.url}, or unset MB_MIRROR to download it."
            )
        self._download(path.parent)

    def _download(self, folder: Path) -> None:
        import pooch

        fetcher = pooch.create(
            folder,
            base_url="",
            registry={self.name: self.sha256},
            urls={self.name: self.url},
            retry_if_failed=2,
        )
        try:
            fetcher.fetch(self.name)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not download {self.url} ({error}). Try again, or put {self.name} in a "
                "folder and set MB_MIRROR to that folder."
            ) from None


def at_commit(repository: str, commit: str) -> str:
    """The address of a GitHub repository's files as they stood at one commit."""
    return f"https://raw.githubusercontent.com/{repository}/{commit}"


def _mirror() -> Path | None:
    folder = os.environ.get("MB_MIRROR")
    return Path(folder).expanduser().resolve() if folder else None


class PublishedSource(Source):
    """A source that is built from published files."""

    @abstractmethod
    def files(self, workspace: Workspace) -> list[PublishedFile]: ...

    def fetch(self, workspace: Workspace) -> None:
        for file in self.files(workspace):
            file.fetch(workspace)

    def digests(self, workspace: Workspace) -> dict[str, str]:
        return {file.name: file.digest(workspace) for file in self.files(workspace)}
