"""The signs of ABC notation that ABC files, a chart's note lines and composed tunes all use."""

ACCIDENTALS = {"__": -2, "_": -1, "=": 0, "^": 1, "^^": 2}  # in sharps
SIGN_OF = {sharps: sign for sign, sharps in ACCIDENTALS.items()}

_TUPLET_ROOM = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}


def tuplet_room(count: int, *, compound: bool) -> int:
    """The number of plain notes in whose time a tuplet of `count` is played."""
    return _TUPLET_ROOM.get(count, 3 if compound else 2)


def natural_text(letter: str, octave: int) -> str:
    """A letter from A to G with its octave's marks. Octave 0 starts at middle C."""
    return letter.lower() + "'" * (octave - 1) if octave > 0 else letter + "," * -octave
