"""A validation's folder. `validation.json` and `scores/` are all that its report needs."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from aerogen.errors import InputError
from aerogen.files import publishing
from aerogen.validation.score import Key, Score

VERSION = 1
MANIFEST = "validation.json"


@dataclass(frozen=True)
class Manifest:
    """What all the models in a folder share."""

    data: str  # its name, for the report
    digest: str
    known: str  # "MNIST", "Fashion-MNIST" or ""
    kind: str
    shape: list[int]
    error_name: str
    learned: int  # shapes
    held_out: int
    scored: int  # of those held out
    groups: bool  # whether the split kept groups whole
    classes: list[str]  # of the held-out shapes
    settings: dict[str, Any]
    unsuited: dict[str, str]  # experiments, with the reason
    outliers: str = ""
    outliers_digest: str = ""


@dataclass(frozen=True)
class Folder:
    path: Path

    def claim(self, manifest: Manifest) -> None:
        """Start a validation here, or check that this is the one that was started."""
        file = self.path / MANIFEST
        if file.exists():
            manifest = self._agreed(self.manifest(), manifest)
        with publishing(file) as draft:
            draft.write_text(json.dumps({"version": VERSION, **asdict(manifest)}, indent=2), encoding="utf-8")

    def manifest(self) -> Manifest:
        file = self.path / MANIFEST
        try:
            fields = json.loads(file.read_text(encoding="utf-8"))
            if fields.pop("version") > VERSION:
                raise InputError(f"{file} was written by a newer aerogen. Upgrade to open it.")
            return Manifest(**fields)
        except (OSError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{file} is missing or damaged: {error}") from error

    def model(self, name: str) -> Path:
        return self.path / "models" / f"{name}.h5"

    def score(self, key: Key) -> Path:
        return self.path / "scores" / f"{key.entrant.slug}.seed-{key.seed}.{key.part}.h5".replace(" ", "-")

    def scores(self) -> dict[Key, Score]:
        # A file that is still being written is hidden.
        return dict(map(Score.read, sorted((self.path / "scores").glob("[!.]*.h5"))))

    def _agreed(self, old: Manifest, new: Manifest) -> Manifest:
        """Outliers can be added later, but not changed."""
        changes = [
            f"{name} {_said(old.settings.get(name))}, not {_said(value)}"
            for name, value in new.settings.items()
            if old.settings.get(name) != value
        ]
        if old.digest != new.digest and not changes:
            changes.append(f"other data ({old.data})")
        if old.outliers and new.outliers and old.outliers_digest != new.outliers_digest:
            changes.append(f"other outliers ({old.outliers})")
        if changes:
            raise InputError(
                f"{self.path} holds a validation with {'; '.join(changes)}. Its scores could not be compared "
                "with these. Repeat its settings, or choose another folder with -o."
            )
        return old if old.outliers or not new.outliers else replace(new, data=old.data)


def _said(value: object) -> str:
    return "unset" if value is None else str(value)
