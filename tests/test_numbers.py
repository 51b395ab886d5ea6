import os

import pytest

from aerogen.errors import InputError
from aerogen.files import read_text
from aerogen.numbers import is_non_finite, parse_number, split_touching


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.0D+7", 1e7),
        ("0.5771964-104", 0.5771964e-104),
        ("\N{MINUS SIGN}.5", -0.5),
        (" 5. ", 5),
        ("\N{FULLWIDTH DIGIT ONE}e-3", 0.001),
        *((text, None) for text in ("", "nan", "inf", "1e999", "1_0", "2024-001", "1,5", "1.2.3", "e5", "-")),
    ],
)
def test_a_number_is_read_or_is_none(text, value):
    assert parse_number(text) == value


def test_a_decimal_comma_is_read_only_when_asked_for():
    assert parse_number("-1,5E-02", decimal_comma=True) == -0.015


def test_overflow_is_told_from_words():
    assert all(map(is_non_finite, ["NaN", "-nan(ind)", "*****", "1.#INF", "1e999"]))
    assert not any(map(is_non_finite, ["1.0", "info", ""]))


def test_columns_that_touch_are_split():
    assert split_touching("1 0.12E-01-0.31E+00-.5 0.5-104") == [
        "1",
        "0.12E-01",
        "-0.31E+00",
        "-.5",
        "0.5-104",
    ]


def test_a_named_pipe_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "wing.dat")
    with pytest.raises(InputError, match="named pipe"):
        read_text(tmp_path / "wing.dat", most_bytes=100)
