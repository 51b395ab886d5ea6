"""The page's HTTP routes. Each runs in a thread, so that a slow answer does not hold up a slider's."""

from collections.abc import Callable
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from aerogen.errors import InputError
from aerogen.views.explorer import drawings
from aerogen.views.explorer.answers import Answer, Answers
from aerogen.views.explorer.designs import Choice
from aerogen.views.explorer.explorer import Explorer, Interruption

MOST_UPLOAD_BYTES = 256 * 2**20
_CHOICE, _TEXTS, _NUMBER = TypeAdapter(Choice), TypeAdapter(dict[str, str]), TypeAdapter(int)

Value = TypeVar("Value")


class Query:
    """A request's parameters. Those that are not plain text are JSON."""

    def __init__(self, request: Request) -> None:
        self._given = request.query_params

    def text(self, name: str) -> str:
        return self._given.get(name, "")

    def parsed(self, name: str, adapter: TypeAdapter[Value]) -> Value:
        try:
            return adapter.validate_json(self._given.get(name, "{}"))
        except ValidationError:
            raise InputError(f"The page's address has a {name} that cannot be read.") from None

    @property
    def design(self) -> Choice:
        return self.parsed("design", _CHOICE)

    @property
    def pair(self) -> tuple[Choice, Choice]:
        """The design, and the one that it is compared with."""
        return self.design, self.parsed("against", _CHOICE)


class _MovedOnError(Exception):
    """The page has drawn another design since a slow answer was begun."""


class Routes:
    def __init__(self, explorer: Explorer, name: str) -> None:
        self._explorer, self._answers = explorer, Answers(explorer, name)
        self._views, self._latest = count(), -1

    def all(self) -> list[Route]:
        explorer, answers = self._explorer, self._answers
        asked: dict[str, Callable[[Query], Any]] = {
            "about": lambda _: answers.about(),
            "trials": lambda query: answers.trials(query.text("known")),
            "own": lambda _: answers.own(),
            "find": lambda query: explorer.find(query.text("text")),
            "view": self._view,
            "drawing": lambda query: answers.drawing(query.design, rough=query.text("rough") == "true"),
            "sketch": lambda query: drawings.sketch(explorer.design(query.design).shape),
            "measures": lambda query: answers.measures(*query.pair),
            "outputs": lambda query: answers.outputs(*query.pair),
            "plots": lambda query: answers.plots(*query.pair, query.parsed("flow", _TEXTS)),
            "tracks": lambda query: explorer.tracks(query.design).tolist(),
            "effects": self._interruptible(lambda query, stop: answers.effects(query.design, stop)),
            "validity": self._interruptible(
                lambda query, stop: explorer.validity(
                    query.design, query.parsed("slider", _NUMBER), interruption=stop
                )
            ),
            "steps": lambda query: answers.with_measures(query.design, query.parsed("wanted", _TEXTS)),
            "morph": lambda query: answers.morph(*query.pair),
            "file": lambda query: answers.file(query.design, query.text("format")),
        }
        posted: dict[str, Callable[[Query], Any]] = {
            "queue": lambda query: explorer.queue(query.design).number,
            "keep": self._keep,
            "remove": lambda query: explorer.catalogue.remove(query.text("key")),
        }
        return [
            *(_route(name, function, "GET") for name, function in asked.items()),
            *(_route(name, function, "POST") for name, function in posted.items()),
            Route("/api/upload", self._upload, methods=["POST"]),
        ]

    def _view(self, query: Query) -> bytes:
        self._latest = next(self._views)
        return self._answers.view(*query.pair)

    def _keep(self, query: Query) -> Answer:
        folder = self._explorer.folder
        return {
            "key": self._explorer.keep(query.design, query.text("name")),
            "folder": folder and folder.name,
        }

    def _interruptible(self, function: Callable[[Query, Interruption], Any]) -> Callable[[Query], Any]:
        """Python's threads share one core, so a slow answer stops, and gives null, when a slider moves."""

        def answer(query: Query) -> Any:
            began = self._latest

            def interruption() -> None:
                if self._latest != began:
                    raise _MovedOnError

            try:
                return function(query, interruption)
            except _MovedOnError:
                return None

        return answer

    async def _upload(self, request: Request) -> Response:
        """The file's name never reaches the disk, and is put back into any error."""
        query, kind = Query(request), self._explorer.space.kind
        given = PureWindowsPath(query.text("name"))  # which splits at both kinds of slash
        name, suffix = given.name, given.suffix.lower()
        if suffix not in kind.suffixes and suffix[1:] not in kind.formats:
            raise InputError(f"Cannot read {name}. Convert it to one of {', '.join(kind.suffixes)}.")
        orientation = {key: query.text(key) for key in kind.file_settings if query.text(key)}
        with TemporaryDirectory() as folder:
            await _receive(request, path := Path(folder) / f"upload{suffix}", name)
            try:
                return _response(await run_in_threadpool(self._answers.upload, path, name, orientation))
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from None


def _route(name: str, function: Callable[[Query], Any], method: str) -> Route:
    return Route(f"/api/{name}", lambda request: _response(function(Query(request))), methods=[method])


def _response(content: Any) -> Response:
    if isinstance(content, bytes):
        return Response(content, media_type="application/octet-stream")
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


async def _receive(request: Request, path: Path, name: str) -> None:
    declared = int(request.headers.get("content-length", 0))
    with path.open("wb") as file:
        async for chunk in request.stream():
            if max(declared, file.tell() + len(chunk)) > MOST_UPLOAD_BYTES:
                raise InputError(f"{name} is over {MOST_UPLOAD_BYTES // 2**20} MiB. Export a coarser one.")
            file.write(chunk)
