"""The checkpoint file, from which an interrupted training run resumes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from aerogen import hdf5
from aerogen.errors import InputError

VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: dict[str, Any]  # the settings and the data's digest, which must match for a run to resume

    def write(self, state: dict[str, Tensor], log: list[dict[str, float]]) -> None:
        with hdf5.writing(self.path, "checkpoint", VERSION) as file:
            file["run"], file["log"] = json.dumps(self.run), json.dumps(log)
            for name, value in state.items():
                file[f"state/{name}"] = value.cpu().numpy()

    def read(self) -> tuple[dict[str, Tensor], list[dict[str, float]]]:
        with hdf5.reading(self.path, "checkpoint", VERSION) as file:
            run = json.loads(file["run"][()])
            if changed := [name for name, value in self.run.items() if run.get(name) != value]:
                raise InputError(
                    f"{self.path} holds an unfinished run with other {' and '.join(changed)}. "
                    "Repeat that run's command to finish it, or delete the file to start afresh."
                )
            state = {name: torch.as_tensor(value[()]) for name, value in file["state"].items()}
            return state, json.loads(file["log"][()])
