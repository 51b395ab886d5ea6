"""Reads VTK's legacy and XML files with VTK itself. Of a volume mesh, it gives the boundary.

meshio is not used, since it does not read polygonal data, which is how most surfaces are saved.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.errors import InputError
from aerogen.shapes.kind import Array
from aerogen.shapes.mesh_readers.polygons import Polygons, check_count


def read_vtk(path: Path) -> tuple[Array, Polygons]:
    try:
        from vtkmodules.util.numpy_support import vtk_to_numpy
        from vtkmodules.vtkFiltersCore import vtkTriangleFilter
        from vtkmodules.vtkFiltersGeometry import vtkGeometryFilter
    except ImportError:
        raise InputError("reading it needs VTK. Run pip install vtk, or export it as STL") from None

    with _raising_errors():
        data = _data_set(path)
    if data is None or not data.IsA("vtkPointSet") or not data.GetNumberOfPoints():
        raise ValueError("it holds no polygonal data, and no unstructured or structured grid")
    check_count(data.GetNumberOfPoints(), "vertices")
    if data.IsA("vtkPolyData") or data.IsA("vtkUnstructuredGrid"):  # VTK's filters do not check this
        for cells in [data.GetPolys(), data.GetStrips()] if data.IsA("vtkPolyData") else [data.GetCells()]:
            corners = vtk_to_numpy(cells.GetConnectivityArray())
            if len(corners) and not 0 <= corners.min() <= corners.max() < data.GetNumberOfPoints():
                raise ValueError("a face names a vertex that is not there")
    if not data.IsA("vtkPolyData"):
        data = _filtered(data, vtkGeometryFilter())
    if data.GetNumberOfStrips():
        data = _filtered(data, vtkTriangleFilter())
    if not data.GetNumberOfPolys():
        return np.zeros((0, 3)), Polygons.joined([])
    check_count(data.GetNumberOfPolys())
    corners, offsets = data.GetPolys().GetConnectivityArray(), data.GetPolys().GetOffsetsArray()
    polygons = Polygons(vtk_to_numpy(corners).astype(int), np.diff(vtk_to_numpy(offsets)).astype(int))
    return vtk_to_numpy(data.GetPoints().GetData()).astype(float), polygons


def _data_set(path: Path) -> Any:
    """The reader is chosen by the file's content, since a suffix is often wrong for its type of data."""
    from vtkmodules.vtkIOLegacy import vtkDataSetReader
    from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader

    with path.open("rb") as file:
        legacy = b"# vtk" in file.read(20).lower()
    reader = vtkDataSetReader() if legacy else vtkXMLGenericDataObjectReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutputDataObject(0)


def _filtered(data: Any, step: Any) -> Any:
    with _raising_errors():
        step.SetInputData(data)
        step.Update()
    return step.GetOutput()


@contextmanager
def _raising_errors() -> Iterator[None]:
    """VTK only prints its errors, and goes on with what it has. This raises the first as a `ValueError`."""
    from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow

    messages, window = vtkStringOutputWindow(), vtkOutputWindow.GetInstance()
    verbosity = vtkLogger.GetCurrentVerbosityCutoff()
    vtkOutputWindow.SetInstance(messages)
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    try:
        yield
    finally:
        vtkOutputWindow.SetInstance(window)
        vtkLogger.SetStderrVerbosity(verbosity)
    for message in filter(str.strip, messages.GetOutput().split("\n\n")):
        if "ERROR" in message or "Error" in message:  # a file cut short gets only a warning, with this word
            raise ValueError(message.strip().splitlines()[-1].split("): ", 1)[-1])
