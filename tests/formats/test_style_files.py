import pytest

from playing import Rehearsal, tune
from sideman.errors import SidemanError
from sideman.formats.style_file import load_style

STYLE = """format = 1
meter = "3/4"
swing = 0.6

[parts.low]
plays = "bass"
level1 = "x- .5 ..."
"""


def write(tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    return str(tmp_path / "mine.toml")


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_users_style_plays_as_written(tmp_path, newline, encoding):
    style = write(tmp_path, STYLE.replace("\n", newline), encoding)
    session = Rehearsal(bpm=60, style=style, chart="C").play(tune("C5 C5 C5 C5", 60))
    assert [(round(time, 2), pitch % 12) for time, pitch, _ in session.notes("low")] == [
        (0, 0),
        (1.6, 7),
        (3, 0),
    ]


@pytest.mark.parametrize(("old", "new"), [(" ", "\N{NO-BREAK SPACE}"), ("= 1", '= "1"')])
def test_a_style_as_people_paste_or_type_it_is_the_same(tmp_path, old, new):
    clean = load_style(write(tmp_path, STYLE))
    assert load_style(write(tmp_path, STYLE.replace(old, new))).parts == clean.parts


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (".5", ".z", "parts: low: level1: bar 1, beat 2: 'z' is not one of"),
        ('"x- .5 ..."', '["x x x", "x x"]', "level1: pattern 2: bar 1 has 2 beats, not 3"),
        ("level1", "LEVEL1", "did you mean level1"),
        ("level1", "levle1", "low: 'levle1' is unknown: did you mean level1"),
        ("0.6", "6", "swing: 6 is not a number from 0.5 to 0.75"),
        ('"bass"', '"tuba"', "plays: 'tuba' is not one of"),
        ('"3/4"', '"3/4', "line 2"),
        ("format = 1", "format = 2", "format = 1"),
    ],
)
def test_errors_point_at_the_place(tmp_path, old, new, reason):
    with pytest.raises(SidemanError, match=f"mine.toml: .*{reason}"):
        load_style(write(tmp_path, STYLE.replace(old, new)))
