"""Keeps a solver's arguments and this machine's paths out of the report, which people send on."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

HIDDEN = "[hidden]"
_SCRIPT = re.compile(r"[^\s=]+\.(?:py|sh|bash|m|jl|pl|r|tcl|java|jou|geo|bat|ps1)", re.IGNORECASE)
_INTERPRETER = re.compile(r"(?:ba|z|da|c)?sh|python[\d.]*|perl|julia")
_ROOT = r"(?:/(?=[^\s/])|~/|[A-Za-z]:[\\/]|\\\\)"
_URL = re.compile(r"\b[a-z][a-z0-9+]*://[^\s'\"]+", re.IGNORECASE)
# A quoted path may hold spaces anywhere, and an unquoted one in the name of a folder that has more after it.
_PATH = re.compile(
    rf"(?<=['\"]){_ROOT}[^'\"\n]*(?=['\"])"
    rf"|(?<![\w.)\]}}</\\]){_ROOT}[^\s'\",;)]*(?: [\w.-]+[/\\][^\s'\",;)]*)*"
)
_CREDENTIAL = re.compile(
    r"(?i)((?:(?<!\w)--?[\w-]*{0}[\w-]*\s+|{0}[\w-]*['\"]?\s*=\s*|(?:key|token|password|secret)['\"]?:\s*)"
    r"['\"]?)[^\s'\",]+".format("(?:licen[cs]e|key|token|passw|secret|credential)")
)


@dataclass(frozen=True)
class Redactor:
    """What may be shown of a study with these [evaluator] and [guide] tables, kept in these folders."""

    tables: Sequence[Mapping[str, Any]]
    folders: Sequence[Path]

    def table(self, table: Mapping[str, Any]) -> dict[str, str]:
        """A table of settings as text. Of a command it keeps the program and the script."""
        shown = {}
        for key, value in table.items():
            if key == "command":
                shown[key] = " ".join(map(_name, _program_and_script(value).values()))
            elif key == "parameters":
                shown[key] = f"{', '.join(value)} (values not shown)"
            elif key in ("function", "case"):
                shown[key] = _name(value)
            else:
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                shown[key] = self._without_paths(text)
        return shown

    def text(self, text: str) -> str:
        """A message from a solver, which may repeat its arguments."""
        text = self._without_paths(text)
        for secret in self._secrets:
            text = re.sub(_pattern_of(secret), HIDDEN, text)
        return _CREDENTIAL.sub(rf"\1{HIDDEN}", text)

    def _without_paths(self, text: str) -> str:
        for folder in sorted(map(str, self.folders), key=len, reverse=True):
            if Path(folder).name:  # these are known, so a space in one cannot end it early
                text = re.sub(rf"{re.escape(folder)}(?![\w-])", "/folder", text)
        return _PATH.sub(lambda path: f"…/{_name(path[0])}", _URL.sub(HIDDEN, text))

    @cached_property
    def _secrets(self) -> list[str]:
        """Every argument and parameter, and their parts, longest first. A path is left with its name only."""
        given = []
        for table in self.tables:
            command = table.get("command", [])
            given += [str(word) for at, word in enumerate(command) if at not in _program_and_script(command)]
            given += _leaves(table.get("parameters", {}))
        parts = {part for word in given for part in (word, *re.split(r"[\s=,;'\"]+", word))}
        parts |= {_name(part) for part in parts}
        return sorted((part for part in parts if len(part) > 3), key=lambda part: (-len(part), part))


def _program_and_script(command: Sequence[Any]) -> dict[int, str]:
    """Returns a command's program and script by position. A long option's value is never the script."""
    words = [str(word).replace("{python}", "python") for word in command]
    if not words or _SCRIPT.fullmatch(words[0]):
        return dict(enumerate(words[:1]))
    for at, word in enumerate(words[1:], start=1):
        follows_interpreter = _INTERPRETER.fullmatch(_name(words[at - 1])) and re.fullmatch(
            r"[^-\s][^=]*", word
        )
        if follows_interpreter or (_SCRIPT.fullmatch(word) and not words[at - 1].startswith("--")):
            return {0: words[0], at: word}
    return {0: words[0]}


def _pattern_of(secret: str) -> str:
    """Returns a secret's pattern. A short one must be a whole word, and a long one may be cut off."""
    if len(secret) < 8:
        return rf"(?<![\w.]){re.escape(secret)}(?!\w|\.\d)"
    return rf"{re.escape(secret)}|{re.escape(secret[:6])}\S*$"


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(each)
    elif not isinstance(value, bool):
        yield str(value)


def _name(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at either kind of slash
