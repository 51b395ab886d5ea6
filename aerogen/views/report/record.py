"""What went wrong, and what the study was run with."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py

from aerogen.search.folder import MODEL
from aerogen.search.results import Results
from aerogen.search.trial import Trial
from aerogen.views.report.findings import Findings
from aerogen.views.report.wording import counted, number


def failures(found: Findings) -> list[tuple[str, list[Trial]]]:
    """By reason: the baseline's first, and then the commonest."""
    by_reason: dict[str, list[Trial]] = {}
    for trial in found.with_status("failed"):
        by_reason.setdefault(str(trial.reason), []).append(trial)
    return sorted(by_reason.items(), key=lambda item: (item[1][0] is not found.baseline, -len(item[1])))


def settings(study: Results) -> dict[str, dict[str, str]]:
    """Tables by title."""
    file, manifest = study.settings, study.manifest
    space = {"kind": manifest.kind, "baseline": file.space.baseline or "none", **manifest.shape}
    return {
        "Study": _texts(space | file.search.model_dump(exclude_none=True)),
        "Evaluator": _texts(manifest.evaluator or {"solver": "your own, through tell or run"}),
        "Design space": _model(study.folder / MODEL, study.kind.error_name)
        | {"SHA-256": f"{(manifest.model or '')[:12]}…"},
    }


def _model(path: Path, error_name: str) -> dict[str, str]:
    """Loading the whole model would import torch, which takes longer than the report."""
    if not h5py.is_hdf5(path):
        return {"file": f"{path.name} is missing or unreadable"}
    with h5py.File(path) as file:
        training, count = json.loads(file["training"][()]), len(file["names"])
    rows = {"learned from": counted(count, "shape")}
    rows |= _texts({key: training[key] for key in ("method", "latent", "epochs") if key in training})
    if "fit_error" in training:
        held_out = training["held_out"]
        which = counted(held_out, "held-out shape") if held_out else "the training shapes (none held out)"
        rows[f"fit error ({error_name}) on {which}"] = number(training["fit_error"], digits=2)
        rows["PCA's, on the same"] = number(training["pca_fit_error"], digits=2)
    return rows


def _texts(table: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in table.items()
    }
