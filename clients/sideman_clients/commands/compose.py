"""`sideman compose`: new tunes, progressions, grooves, chorales, melodies and songs."""

import math
import secrets
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman.compose import chorale, grooves, melody, tunes
from sideman.compose.composition import Composition, CompositionRequest, held_chords, song_of
from sideman.errors import SidemanError
from sideman.formats.chart import chart_text
from sideman.formats.ensemble import of_parts
from sideman.formats.files import unused_path
from sideman.models.store import Models
from sideman.music import midi
from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.protocol.settings import Settings
from sideman_clients import outputs, render
from sideman_clients.arguments import settings_from
from sideman_clients.loading import daemon_options_of, models_of

# Each kind loads only what it needs: Numba alone takes longer than a hundred tunes.


class _Job(NamedTuple):
    request: CompositionRequest
    settings: Settings
    models: Models
    arguments: Namespace


def _tunes(job: _Job) -> Iterator[Composition]:
    played = job.arguments.output.suffix.lower() != ".abc"
    return tunes.tunes(job.request, job.arguments.count, job.models, played=played)


def _chords(job: _Job) -> Iterator[Composition]:
    from sideman.compose.progression import Progressions

    request, _, models, arguments = job
    progressions = Progressions(models, arguments.idiom, arguments.chain)
    while chords := progressions.draw(request):
        parts = {"chords": held_chords(chords, request)}
        yield Composition(of_parts(parts, request.timeline), chart_text(song_of(chords, request)))


def _drums(job: _Job) -> Iterator[Composition]:
    request, _, models, arguments = job
    while True:
        notes = grooves.groove(request, arguments.groove, models)
        yield Composition(
            of_parts({"drums": request.played(notes, midi.DRUM_CHANNEL)}, request.timeline)
        )


def _chorales(job: _Job) -> Iterator[Composition]:
    request, settings, models, arguments = job
    opening = []
    if arguments.opening:
        from sideman.compose import given

        heard = given.hear(arguments.opening, models)
        bars = len(heard.chords) // heard.meter.beats
        if arguments.bars and arguments.bars <= bars:
            raise SidemanError(f"the opening already has {bars} bars: ask for more with --bars")
        request = _as_heard(job, heard.chords)._replace(
            meter=heard.meter,
            bars=arguments.bars or bars + request.bars,
            bpm=settings.bpm or heard.bpm,
        )
        opening = given.sixteenths(heard.notes)
    while True:
        voices = chorale.chorale(request, opening, models).items()
        parts = {name: request.played(notes, at) for at, (name, notes) in enumerate(voices)}
        yield Composition(of_parts(parts, request.timeline))


def _as_heard(job: _Job, chords: list[Chord | None]) -> CompositionRequest:
    """The job's request in the key of those chords, unless the user gave one."""
    from sideman.compose.given import key_of

    return job.request if job.settings.key else job.request._replace(key=key_of(chords, job.models))


def _melodies(job: _Job) -> Iterator[Composition]:
    from sideman.compose import given
    from sideman.compose.progression import Progressions

    request, settings, models, arguments = job
    if arguments.piano:
        heard = given.hear(arguments.piano, models)
        request = _as_heard(job, heard.chords)._replace(meter=heard.meter)
        beats = arguments.bars * heard.meter.beats if arguments.bars else len(heard.chords)
        chords = heard.chords[:beats]
        while True:
            yield heard.with_melody(
                melody.melody_over(chords, heard.notes, request, models), request
            )
    progressions = Progressions(models, arguments.idiom, arguments.chain)
    if chart := settings.chart:
        bars = arguments.bars or len(chart.bars) * math.ceil(request.bars / len(chart.bars))
        chords = given.beat_chords(chart, request.meter, bars)
        stated = chart.key if chart.key_stated and not settings.key else None
        request = request._replace(key=stated) if stated else _as_heard(job, chords)
    while True:
        chords = chords if chart else [*progressions.draw(request)]
        tune = request.played(melody.melody_over(chords, None, request, models), 0)
        yield Composition(
            of_parts({"melody": tune, "chords": held_chords(chords, request)}, request.timeline)
        )


def _songs(job: _Job) -> Iterator[Composition]:
    from sideman.compose.progression import Progressions
    from sideman.compose.song import song
    from sideman.lyrics.writer import Writer

    request, settings, models, arguments = job
    progressions, writer = (
        Progressions(models, arguments.idiom, arguments.chain),
        Writer(models, candidates=2),
    )
    while True:
        yield song(request, settings, progressions, writer, models)


class _Kind(NamedTuple):
    compositions: Callable[[_Job], Iterator[Composition]]
    bars: int
    temperature: float
    text: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()  # the options that it alone has a use for


_CHORALE_BPM = 72
_CHART = (".txt", ".chart")
_KINDS = {
    "tune": _Kind(_tunes, 16, tunes.TEMPERATURE, (".abc",)),
    "chords": _Kind(_chords, 16, 0.9, _CHART),
    "drums": _Kind(_drums, 16, 0.8),
    "chorale": _Kind(_chorales, 8, 1.0, takes=("opening",)),
    "melody": _Kind(_melodies, 16, melody.TEMPERATURE, takes=("chart", "piano")),
    "song": _Kind(_songs, 36, melody.TEMPERATURE, _CHART, ("theme", "start", "rhyme")),
}


def _key(settings: Settings, arguments: Namespace) -> Key:
    minor = arguments.scale == "minor"
    if settings.key is None:
        return Key.from_signature(0, minor=minor)
    if settings.key.minor and arguments.scale == "major":
        raise SidemanError(f"--key {arguments.key} is minor, and --mode is major")
    return Key.spelt(settings.key.tonic_spelling, minor=settings.key.minor or minor)


def _write(path: Path, composition: Composition, sound_font: Path | None) -> None:
    if path.suffix.lower() in _CHART:
        outputs.write_text(path, composition.text)
    else:
        assert composition.recording
        render.write(path, composition.recording, sound_font)


def _check_options(arguments: Namespace) -> None:
    """Refuse an option that would have no effect."""
    for name, kind in _KINDS.items():
        for option in kind.takes:
            if name != arguments.kind and getattr(arguments, option):
                raise SidemanError(f"--{option} is for `sideman compose {name}`")
    if arguments.chart and arguments.piano:
        raise SidemanError("give the melody --chart or --piano, not both")


def main(arguments: Namespace) -> None:
    """Compose, and write each piece as it is finished."""
    kind, path, count = _KINDS[arguments.kind], arguments.output, arguments.count
    inputs = map(Path, filter(None, (arguments.piano, arguments.opening, arguments.chart)))
    is_numbered = count > 1 and path.suffix.lower() != ".abc"
    suffixes = (*outputs.MIDI, *outputs.SOUND, *kind.text)
    outputs.checked(unused_path(path) if is_numbered else path, *suffixes, inputs=inputs)
    _check_options(arguments)
    settings = settings_from(arguments, temperature=kind.temperature, seed=secrets.randbelow(10**6))
    usual_bpm = _CHORALE_BPM if arguments.kind == "chorale" else settings.style.bpm
    request = CompositionRequest(
        _key(settings, arguments),
        settings.starting_meter,
        arguments.bars or kind.bars,
        settings.bpm or (settings.chart and settings.chart.tempo) or usual_bpm,
        settings.temperature,
        np.random.default_rng(settings.seed),
    )
    options = daemon_options_of(arguments)
    render.check_sound(path, request.beats * 60 / request.bpm, options.sound_font)
    compositions = kind.compositions(_Job(request, settings, models_of(options), arguments))
    if path.suffix.lower() == ".abc":
        outputs.write_text(path, "\n".join(composition.text for composition in compositions))
        print(f"wrote {path} (seed {settings.seed})")
        return
    digits = len(str(count))
    paths = [path.with_stem(f"{path.stem}-{at:0{digits}}") for at in range(1, count + 1)]
    for target, composition in zip(
        map(unused_path, paths) if is_numbered else [path], compositions, strict=False
    ):
        _write(target, composition, options.sound_font)
        print(
            "".join(f"{lyric.lines[0]['text']}\n" for lyric in composition.lyrics)
            + f"wrote {target} (seed {settings.seed})"
        )
