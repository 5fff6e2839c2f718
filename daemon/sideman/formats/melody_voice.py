"""Which of a MIDI file's voices is the melody, by its name and by its notes."""

import re
import unicodedata
from collections.abc import Sequence

from sideman.formats.read_midi import Voice
from sideman.lazy import np

# What a track's name, in lower case with no accents, adds to its claim to be the melody.
_MELODY_NAMES = {
    r"melod(?!ic|eon)|мелоди|μελωδ|旋律|メロ|멜로디|player": 22,
    r"vocal|vokal|\bvox\b|\bvo(z|ce|ix)\b|gesang|\bzang\b|\bchant\b|\bcant(o|us)\b|sopran|\btune\b"
    r"|вокал|ホーカル": 16,
    r"voice|stimme|\blead\b": 10,
}
_SECOND_LINE = re.compile(r"counter|contre|contra|gegen|back|\bbg|harmon|echo|副|对|対")


def plain_name(voice: Voice) -> str:
    """The voice's name in lower case, with no accents, and with spaces for underscores."""
    letters = unicodedata.normalize("NFKD", voice.name.casefold().replace("_", " "))
    return unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))


def _melody_claim(voice: Voice) -> int:
    """How strongly the voice's name says that it is the melody. 0 is not at all."""
    name = plain_name(voice)
    claims = (claim for pattern, claim in _MELODY_NAMES.items() if re.search(pattern, name))
    return 0 if _SECOND_LINE.search(name) else max(claims, default=0)


def _singability(voice: Voice, most_notes: int) -> float:
    """A score for how well the voice could be sung.

    That is one note at a time, mostly by step, within a singer's range, and for much of the song.
    """
    times, _, pitches, _ = voice.notes.T
    single = len(np.unique(times)) / len(times)
    low, middle, high = np.percentile(pitches, [5, 50, 95])
    height = min(middle, 68) / 12 - max(middle - 80, 0) / 12
    width = max(high - low - 16, 0) / 12
    stepwise = np.count_nonzero(abs(np.diff(pitches)) <= 4) / len(times)
    variety = min(len(np.unique(pitches)), 8) / 8
    presence = min(3 * len(times) / most_notes, 1)
    return float(3 * single + 1.5 * height - width + 2 * stepwise + 2 * variety + 2 * presence)


def melody_among(voices: Sequence[Voice]) -> int:
    """The index of the voice that is named as the melody, or else is most like one."""
    most_notes = max(len(voice.notes) for voice in voices)
    scores = [_melody_claim(voice) + _singability(voice, most_notes) for voice in voices]
    return scores.index(max(scores))
