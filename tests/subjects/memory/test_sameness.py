import pytest

from hypnod_daemon.subjects.memory.sameness import plain_form


@pytest.mark.parametrize(
    "pair",
    [
        ("Ann's dog barks.", " ann's  dog barks"),
        ("Café", "cafe\u0301"),
        ("It is 50%.", "it is 50%"),
    ],
)
def test_the_same(pair):
    assert plain_form(pair[0]) == plain_form(pair[1])


@pytest.mark.parametrize(
    "pair",
    [
        ("It is 10²", "It is 102"),
        ("MW of power", "mW of power"),
        ("run git add .", "run git add"),
        ("Wait...", "Wait.."),
        ("Is it done?", "Is it done"),
        ("Help the US", "Help the us"),
        ('split on " "', 'split on "  "'),
        ("if x:\n  y", "if x:\n    y"),
        ("X = 1", "x = 1"),
        ("Makefile.am", "makefile.am"),
        ("a\t\tb", "a\tb"),
    ],
)
def test_not_the_same(pair):
    assert plain_form(pair[0]) != plain_form(pair[1])
