"""The verb `train`, which learns a design space from shapes."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch

from aerogen.console import Reporter
from aerogen.datasets.collection import Collection, as_floats
from aerogen.datasets.from_arrays import surfaces_of
from aerogen.datasets.loading import training_set
from aerogen.files import PathLike, free_name, new_file
from aerogen.shapes.kind import Array, as_array
from aerogen.space.design_space import DesignSpace
from aerogen.space.sources import Source
from aerogen.tables import write_table
from aerogen.training.device import choose_device, memory_advice
from aerogen.training.distributed import ProcessGroup
from aerogen.training.monitoring import Callback, monitoring
from aerogen.training.options import TrainingOptions

_SHOWN = 20  # reconstructions on the sheet


def train(
    data: PathLike | Collection | Array | torch.Tensor | Sequence[Source],
    *,
    output: PathLike | None = None,
    kind: str | None = None,
    faces: Array | torch.Tensor | None = None,
    nose: str | None = None,
    up: str | None = None,
    units: str | None = None,
    device: str | None = None,
    callback: Callback | None = None,
    tensorboard: PathLike | None = None,
    progress: bool = True,
    **options: Any,
) -> DesignSpace:
    """Learn a design space from a folder, a file of shapes, a built-in set's name, or arrays of shapes.

    With `faces`, the triangles that some surfaces share, `data` is an (n, v, 3) array of their vertices.

    `options` are the fields of `TrainingOptions`, such as `method`, `latent`, `epochs` and `seed`. `callback`
    gets each epoch's row of the log. With `output`, the model is saved there with its log and a sheet of
    pictures beside it, and the same call resumes a run that was interrupted.

    Under torchrun the ranks train together and each returns the space, but only rank 0 writes and reports.
    """
    from aerogen.space.learning import checkpoint_of, error_summary, learn, save_learned

    group = ProcessGroup.joined()
    reporter = Reporter(shown=progress and group.leads)
    with ExitStack() as stack:
        with group.failing_together():
            chosen, place = TrainingOptions.checked(options), choose_device(device, group)
            path = new_file(output) if output is not None and group.leads else None
            on_epoch = stack.enter_context(
                monitoring(reporter, callback, tensorboard if group.leads else None)
            )
            if faces is not None:
                data = surfaces_of(as_array(data), as_array(faces))
            shapes = training_set(data, kind, reporter, nose=nose, up=up, units=units)
        with memory_advice(place, "Use a smaller --batch, or smaller pictures."):
            space, scored = learn(
                shapes,
                chosen,
                device=place,
                checkpoint=path and checkpoint_of(path),
                reporter=reporter,
                on_epoch=on_epoch,
                group=group,
            )
    if path:
        save_learned(space, path)
        reporter.say(f"Wrote {', '.join(map(str, [path, *_write_log_and_sheet(space, scored, path)]))}.")
    reporter.say(error_summary(space))
    if warning := space.training.get("warning"):
        Reporter(shown=group.leads).say(f"Warning: {warning}")
    return space


def _write_log_and_sheet(space: DesignSpace, scored: Collection, model: Path) -> list[Path]:
    from aerogen.views.sheets import write_training_sheet

    log, sheet = (free_name(model.with_name(f"{model.stem}-{end}")) for end in ("log.csv", "sheet.png"))
    write_table(log, space.training["log"], columns=["epoch"])
    rows = np.unique(np.linspace(0, len(scored.names) - 1, _SHOWN, dtype=int))
    write_training_sheet(space, as_floats(scored.arrays[rows]), sheet)
    return [log, sheet]
