"""A session that keeps its events, and tunes to play into it."""

from sideman import Session
from sideman.models.store import shared_models as models  # noqa: F401 - for the tests
from sideman.music import midi
from sideman.music.pitch import parse_pitch
from sideman.protocol.events import to_dict

TWINKLE = """C5 C5 G5 G5 A5 A5 G5:2 F5 F5 E5 E5 D5 D5 C5:2 G5 G5 F5 F5 E5 E5 D5:2
             G5 G5 F5 F5 E5 E5 D5:2 C5 C5 G5 G5 A5 A5 G5:2 F5 F5 E5 E5 D5 D5 C5:2 """


def tune(text, bpm=120, start=0.0, velocity=80, shift=0):
    """Notes as NAME or NAME:BEATS; `-` is a rest, and `+` joins a chord."""
    messages, time = [], start
    for word in text.split():
        names, _, beats = word.partition(":")
        length = float(beats or 1) * 60 / bpm
        for name in names.split("+") if names != "-" else ():
            pitch = parse_pitch(name) + shift
            messages += [(time, [0x90, pitch, velocity]), (time + 0.9 * length, [0x80, pitch, 0])]
        time += length
    return sorted(messages, key=lambda timed: timed[0])


def together(*hands):
    return midi.merged(hands)


class Rehearsal:
    """`typed` has the session's events, and `events` the same as a client would get them."""

    def __init__(self, timeline=None, **options):
        options.setdefault("library", None)  # or the songbook would answer for the guesses
        self.session = Session(timeline=timeline, **options)
        self.typed, self.events = [], []

    def _keep(self, events):
        for event in events:
            self.typed.append(event)
            self.events.append(to_dict(event))
        return self

    def play(self, messages, source=None):
        for time, message in messages:
            self._keep(self.session.receive(message, time, source))
        return self

    def until(self, time):
        return self._keep(self.session.advance(time))

    def finish(self, messages):
        return self._keep(self.session.play_through(messages))

    def command(self, time, name, **arguments):
        return self._keep(self.session.command(name, time, **arguments))

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def symbols(self):
        return [event["symbol"] for event in self.of("chord")]

    def chord_at(self, time):
        return [event for event in self.of("chord") if event["time"] <= time + 0.04][-1]

    def beats(self):
        return [
            (round(event["time"], 3), event["bar"], event["count"]) for event in self.of("beat")
        ]

    def notes(self, part=None, start=0.0, end=float("inf")):
        """The (time, pitch, velocity) of each note struck."""
        return [
            (event["time"], *event["bytes"][1:])
            for event in self.of("midi")
            if part in (None, event["part"])
            and start <= event["time"] < end
            and midi.is_note_on(event["bytes"])
        ]

    def sounding(self, time=float("inf"), part=None):
        events = (event for event in self.of("midi") if part in (None, event["part"]))
        return {
            pitch for _, pitch in left_sounding(e["bytes"] for e in events if e["time"] <= time)
        }


def left_sounding(messages):
    notes = set()
    for message in messages:
        if midi.is_note_on(message):
            notes.add((message[0] & 15, message[1]))
        elif midi.is_note_off(message):
            notes.discard((message[0] & 15, message[1]))
    return notes
