"""Recognises the status flags by which a solver says that a run failed, such as `converged = false`.

A mark is one such key with its value. The same rules serve results.json, a Python function's return value,
`tell` and the rows of a table.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from functools import lru_cache
from math import isnan
from typing import Any, Literal, NamedTuple

from aerogen.errors import EvaluationError, InputError
from aerogen.numbers import parse_number

Verdict = Literal["done", "failed", "pending", "unclear"]
# What a key reports. A symptom, such as `timeout`, may instead be a setting, and a remark is free text.
Question = Literal["success", "failure", "error", "symptom", "status", "exit code", "exit flag", "remark"]

# Keys are matched in lower case, with nothing but their letters.
_SUBJECT = (
    "(?:is|has|did|was|all|run|trial|case|job|task|solver?|solution|sim|simulation|cfd|analysis|calc"
    "|calculation|eval|evaluation|mesh|meshing|result|results|final|xfoil|su|openfoam|fluent|slurm)*"
)
_SUCCESS = "converged?|konvergiert|success|successful|succeeded|erfolg|erfolgreich|ok|okay|valid|solved"
_FAILURE = (
    "(?:not|non|un)converged|failed|fail|failure|diverged|crashed|crash|aborted|killed|timedout|invalid"
)
# Each pattern, its question, and whether the key is surely a mark, so that a strange value is an error.
_KEYS: list[tuple[str, Question, bool]] = [
    (f"{_SUBJECT}(?:{_FAILURE})(?:flag|yn)?", "failure", True),
    (f"{_SUBJECT}(?:{_SUCCESS})(?:flag|yn)?", "success", True),
    (f"{_SUBJECT}(?:(?:exit|return|ret|error|err)(?:code|status|value)|exit|ierr|errno)", "exit code", True),
    ("exitflag", "exit flag", True),
    (f"{_SUBJECT}(?:convergence|termination)?(?:status|state|statut|estado|stato)(?:code)?", "status", True),
    (
        f"{_SUBJECT}(?:(?:fatal)?(?:errors?|err|exception|traceback|fehler|erreur)(?:message|msg|text)?"
        "|fail(?:ure|ed)?(?:reason|message))",
        "error",
        True,
    ),
    (f"{_SUBJECT}(?:timeout|divergence)", "symptom", True),
    (".*(?:(?:not|non|un)converged|diverged|crashed).*|.*failed", "failure", False),
    (f".*converged.*|.*success|{_SUBJECT}(?:conv|convergence(?:flag|reached|achieved)?)", "success", False),
    (f"{_SUBJECT}(?:passed|pass|completed?|finished|done)", "success", False),
    (
        ".*(?:status|state|outcome|result|message|reason)|termination|flag|(?:note|comment|remark)s?",
        "remark",
        False,
    ),
]
_ADJOINT = re.compile(r"adjoint|gradient|sensitivit|(?<![a-z])adj(?![a-z])", re.IGNORECASE)
# A key that is about a step before the run, and not the run itself.
_PRELIMINARY = re.compile(r"restart|(?<![a-z])init|warm|previous|checks", re.IGNORECASE)
# TRUE and FALSE as spreadsheets write them in the languages of Europe, and yes and no.
_TRUE = (
    "true t yes y wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz dogru "
    "истина ja oui si sim \N{CHECK MARK} \N{HEAVY CHECK MARK} \N{WHITE HEAVY CHECK MARK}"
)
_FALSE = (
    "false f no n falsch faux falso onwaar falskt falsk usann epatosi fałsz nepravda hamis yanlıs "  # noqa: RUF001
    "ложь nein non nee nej nao \N{BALLOT X} \N{HEAVY BALLOT X} \N{CROSS MARK}"
)
_BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_NOTHING = re.compile(r"(?:none|null|nil|nan|n ?a|no errors?)?")
_WHO = r"(?:(?:the|exit|run|solver|solution|simulation|job|case|mesh|meshing|has|is|was) )*"
_DONE = (
    r"(?:done|ok|okay|good|valid|pass(?:ed)?|success(?:ful(?:ly)?)?|succeeded|completed?|(?:fully )?converged"
    r"|finished|solved|normal|optimal|konvergiert|erfolgreich|fertig)"
)
_FAILED = (
    r"(?:fail(?:ed|ure|s)?|errors?|errored|fatal|crash(?:ed)?|diverg\w+|(?:un|non ?)converg\w+|bad|nok"
    r"|invalid|incomplete|abort(?:ed)?|killed|timed? ?out|out of memory|oom|segfault|exception|bl[eo]w ?up"
    rf"|(?:did ?n t|did not|not|no|never|nicht) (?:{_DONE}|converg\w+|finish|succeed)|fehler|fehlgeschlagen"
    r"|unsuccessful|max(?:imum)? ?iter\w*(?: reached| exceeded)?)"
)
_PENDING = r"pending|queued|running|submitted|waiting|cancell?ed|skipped|not (?:run|started)|in progress"
_DETAIL = r"(?: (?:at|after|in|on|to|with|normally|successfully|ok|\d+)\b.*)?"
_FLOW = re.compile(
    r"(?:(?:un|quasi )?steady|transient|laminar|turbulent|attached|separated)(?: state| flow)?"
)
_RESIDUAL = re.compile(r"\berrors?\W{0,3}(?:of )?(?:\d*\.\d+|\d+e-)[\de+-]*", re.IGNORECASE)
_COUNT = re.compile(r"(?:max\w* ?iter\w*|errors|failures) \d+")
_LOG_FILE = re.compile(r"\S+\.(?:err|log|out)")
_ADVICE: dict[Question, str] = {
    "status": "done or failed",
    "exit code": "0 for a run that succeeded",
    "exit flag": "a positive number for a run that succeeded",
}


class UnclearMarkError(InputError):
    """A key that says whether a run failed, with a value that says neither."""


class DeclaredFailureError(EvaluationError):
    """A run that says that it failed, with the numbers that it gave all the same."""

    def __init__(self, reason: str, numbers: Mapping[str, float] | None = None) -> None:
        super().__init__(reason)
        self.numbers = dict(numbers or {})


class _Mark(NamedTuple):
    key: str
    value: Any
    verdict: Verdict
    question: Question
    sure: bool

    def __str__(self) -> str:
        return f"{self.key} is {_shown(self.value)}"

    def outranks(self, other: "_Mark") -> bool:
        """A plain success of the whole run outranks a mark that is not sure, unless that is more specific."""
        own, others = _words(f"{self.key} {self.value}"), _words(f"{other.key} {other.value}")
        is_success = self.sure and self.verdict == "done" and self.question in ("success", "status")
        is_of_run = "." not in self.key and "mesh" not in own
        return is_success and is_of_run and not other.sure and ("verg" in own or "verg" not in others)


def declared_failure(outputs: Mapping[str, Any], goals: Collection[str] = ()) -> str | None:
    """Returns the reason if `outputs`, or a mapping inside it, says that the run failed or did not finish.

    Values may be text, as in a table. `goals` are the outputs that the study names: a number under such a
    name is a result, and never a mark. Raises `UnclearMarkError` for a mark that cannot be understood,
    unless another mark already says that the run failed.
    """
    every = [mark for mark in _marks(outputs, goals) if not _ADJOINT.search(mark.key)]
    marks = [
        mark
        for mark in every
        if mark.verdict != "done"
        and (mark.sure or not _PRELIMINARY.search(mark.key))
        and not any(other.outranks(mark) for other in every)
    ]
    for mark in marks:
        if mark.verdict in ("failed", "pending"):
            if mark.key == "failed" and isinstance(mark.value, str) and _as_boolean(mark.value) is None:
                return mark.value
            reason = outputs.get("reason") if mark.key != "reason" else None
            return reason if isinstance(reason, str) and reason.strip() else str(mark)
    for key, value, verdict, question, _ in marks:
        if verdict == "unclear":
            raise UnclearMarkError(
                f"{key!r} is {_shown(value)}, which does not say whether the run succeeded. Write "
                f"{_ADVICE.get(question, 'true or false')} there, or rename it if it means something else."
            )
    return None


def adjoint_failed(outputs: Mapping[str, Any]) -> bool:
    """Whether there is a mark, such as `adjoint_converged = false`, that spoils only the gradients."""
    return any(mark.verdict == "failed" and _ADJOINT.search(mark.key) for mark in _marks(outputs, ()))


def declared_state(outputs: Mapping[str, Any], goals: Collection[str] = ()) -> Verdict | None:
    """Returns what the marks say together, or None if there are none."""
    verdicts = {mark.verdict for mark in _marks(outputs, goals)}
    order: tuple[Verdict, ...] = ("pending", "failed", "unclear", "done")
    return next((verdict for verdict in order if verdict in verdicts), None)


def is_status_word(text: str) -> bool:
    """Whether this is a usual word for how a run ended, such as `converged` or `FAILED`, and nothing more."""
    return re.fullmatch(f"{_DONE}|{_FAILED}|{_PENDING}", _words(text)) is not None


def without_marks(outputs: Mapping[str, Any], goals: Collection[str] = ()) -> dict[str, Any]:
    """Returns the entries that are results. A mark that the study names as a goal stays, as 1 or 0."""
    kept = {}
    for key, value in outputs.items():
        is_label = _question(str(key)) and isinstance(value, str | None) and _as_number(value) is None
        if not (is_label or any(_marks({key: value}, goals))):
            kept[key] = value
        elif key in goals:
            boolean = _as_boolean(_plain(value))
            kept[key] = value if boolean is None else float(boolean)
    return kept


def _marks(outputs: Mapping[str, Any], goals: Collection[str], prefix: str = "") -> Iterator[_Mark]:
    records, succeeded = [], False
    for name, given in outputs.items():
        key, value, asked = f"{prefix}{name}", _plain(given), _question(str(name))
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping):
                if (
                    asked
                    and asked[0] == "error"
                    and any(isinstance(each, str) and each for each in item.values())
                ):
                    yield _Mark(key, item, "failed", *asked)
                elif item is value:
                    yield from _marks(item, (), f"{key}.")
                else:
                    records.append((key, item))
            elif key in goals and _as_number(item) is not None:
                continue
            elif asked and (verdict := _verdict(_plain(item), *asked)):
                succeeded |= verdict == "done"
                yield _Mark(key, _plain(item), verdict, *asked)
    if not succeeded:  # otherwise a list of records is a history, whose early steps had not yet converged
        for key, record in records:
            yield from _marks(record, (), f"{key}.")


@lru_cache(maxsize=1024)
def _question(key: str) -> tuple[Question, bool] | None:
    letters = re.sub(r"\(.*\)|\[.*\]|[^a-z]", "", _words(key, keep="()[]"))
    return next(
        ((question, sure) for pattern, question, sure in _KEYS if re.fullmatch(pattern, letters)), None
    )


def _verdict(value: Any, question: Question, sure: bool) -> Verdict | None:
    """Returns None for a value that is no mark, such as a blank, or a fit error under the key `error`."""
    if isinstance(value, str) and not value.strip():
        return None
    if (number := _as_number(value)) is not None:
        verdict = _verdict_of_number(number, question)
    elif (boolean := _as_boolean(value)) is not None:
        verdict = _verdict_of_boolean(boolean, question)
    else:
        verdict = _verdict_of_text("" if value is None else str(value), question)
    return None if verdict == "unclear" and not sure else verdict


def _verdict_of_number(number: float, question: Question) -> Verdict | None:
    is_nan = isinstance(number, float) and isnan(number)
    if question in ("error", "symptom", "remark") or (is_nan and question != "success"):
        return None
    if question in ("failure", "exit code") and number % 1:  # a quantity, such as a failure index
        return None
    if question == "exit flag":  # MATLAB's convention
        return "done" if number > 0 else "failed"
    if question == "exit code":
        return "failed" if number else "done"
    if question == "status":  # 1 is success to some programs, and failure to others
        return "unclear" if number else "done"
    return _verdict_of_boolean(bool(number), question) if number in (0, 1) else "unclear"


def _verdict_of_boolean(boolean: bool, question: Question) -> Verdict | None:
    if question in ("success", "status", "exit flag"):
        return "done" if boolean else "failed"
    if question in ("failure", "error", "symptom"):
        return "failed" if boolean else "done"
    return None if question == "remark" else "unclear"


def _verdict_of_text(text: str, question: Question) -> Verdict | None:
    text = _RESIDUAL.sub("residual", text[:500])
    words = _words(text)
    head, tail = map(_words, [*re.split(r"[:;,(]| - ", text, maxsplit=1), ""][:2])
    is_denied = bool(tail) and (
        _as_boolean(tail) is False or (bool(_NOTHING.fullmatch(tail)) and tail != "nan")
    )
    if question == "remark":  # free text, which counts only if it says nothing else, or goes on to say why
        if _COUNT.fullmatch(words):
            return None
        is_explained = tail[:1].isalpha() and not is_denied and ":" in text
        return (
            "failed" if re.fullmatch(f"{_WHO}{_FAILED}{_DETAIL}", head if is_explained else words) else None
        )
    if question == "symptom":
        return "failed" if re.match(rf"{_WHO}(?:{_FAILED}|detected|exceeded|reached)\b", words) else None
    if question == "error" and _LOG_FILE.fullmatch(text):
        return None
    if question == "status" and _FLOW.fullmatch(words):
        return None
    if _NOTHING.fullmatch(words) and "?" not in text:
        return "unclear" if question == "success" else None
    if question == "exit code" and re.fullmatch(r"\d+:\d+", text):  # Slurm's status and signal
        return "done" if text == "0:0" else "failed"
    words = re.sub(r" (?:with no|without|no|0) (?:errors?|failures?)", "", words)
    if re.search(rf"\b{_FAILED}\b", words):
        return "failed"
    if re.fullmatch(f"{_WHO}{_DONE}{_DETAIL}", words):
        return "done"
    if question != "error" and re.fullmatch(f"{_WHO}(?:converged|success|ok){_DETAIL}", head):
        return "unclear" if is_denied or re.search(r"\b(?:nan|not|but)\b", tail) else "done"
    if re.fullmatch(_PENDING, words):
        return "pending"
    return "failed" if question in ("failure", "error") and words else "unclear"  # the text is the reason


def _plain(value: Any) -> Any:
    """Converts NumPy's and PyTorch's values to Python's, and an enumeration's member to its name."""
    if isinstance(value, Enum):
        return value.name
    return value.tolist() if hasattr(value, "tolist") else value


def _as_number(value: Any) -> float | None:
    if isinstance(value, str):
        return parse_number(value.removesuffix("%"), decimal_comma=True)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _as_boolean(value: Any) -> bool | None:
    if isinstance(value, str):
        return _BOOLEANS.get(_words(value) or value.strip()[:1])
    return value if isinstance(value, bool) else None


def _words(text: str, keep: str = "") -> str:
    """Returns the text in lower case, without accents, and with one space in place of any punctuation."""
    bare = "".join(
        char for char in unicodedata.normalize("NFKD", text[:500]) if not unicodedata.combining(char)
    )
    return re.sub(rf"(?:[^\w{re.escape(keep)}]|_)+", " ", bare.casefold()).strip()


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else repr(value)[:200]
