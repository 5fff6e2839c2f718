"""The `state` event: where the band is, what it believes, and what it is waiting for."""

from typing import Any

from sideman.engine.arranger import Arranger
from sideman.engine.conductor import Conductor
from sideman.engine.transport import Transport
from sideman.music.estimate import Estimate, Source, most_trusted
from sideman.music.meter import Meter
from sideman.music.style import VARIATIONS
from sideman.protocol.events import ShownEstimate, ShownPlace, StateEvent, TransportState


def state_of(
    transport: Transport, arranger: Arranger, time: float, sounding: int, reported: dict[str, Any]
) -> StateEvent:
    """The state at `time`. `sounding` counts notes, and `reported` has the daemon's own fields."""
    conductor = transport.conductor
    settings, clock, place = conductor.latest_settings, conductor.clock, conductor.place
    harmonizer = conductor.harmonizer
    key = harmonizer.key and harmonizer.key.transposed(settings.transpose)
    sounds = transport.is_playing or not (
        conductor.band.resting or conductor.responder.is_between_songs
    )
    state = TransportState.HOLDING if transport.waits_for_player else transport.state
    return StateEvent(
        time,
        transport=state,
        hint=_hint(transport),
        playing=transport.is_playing,
        holding=state is TransportState.HOLDING,
        frozen=conductor.loop.frozen,
        bar=max(place.bar, 1) if transport.is_playing or clock.external else 1,
        count=place.beat if transport.is_playing or clock.external else 1,
        bpm=round(clock.bpm, 2),
        meter=str(conductor.meter),
        chord=harmonizer.symbol if sounds else None,
        key=key and str(key),
        level=conductor.form.level,
        main=VARIATIONS[(settings.intensity or conductor.form.level) - 1],
        section=_section(transport, place.bar),
        next_section=_section(transport, place.bar + 1),
        fade=arranger.fade,
        ritardando=arranger.ritardando,
        sounding=sounding,
        place=_place(transport),
        estimates={name: _shown(each) for name, each in _estimates(conductor).items()},
        parts=settings.mixer,
        **settings.summary,
        **reported,
    )


def _section(transport: Transport, bar: int) -> str | None:
    conductor = transport.conductor
    if not (transport.is_playing and conductor.clock.running):
        return None
    return conductor.form.section_in(bar, conductor.latest_settings.intensity)


def _place(transport: Transport) -> ShownPlace | None:
    conductor = transport.conductor
    playhead = conductor.playhead
    bar = conductor.place.bar if conductor.clock.running else conductor.clock.first_bar
    there = playhead.at(bar)
    if playhead.song is None:
        return None
    if there is None:
        return ShownPlace(playhead.song.title, "", 0, 0, 1, False, playhead.transpose)
    return ShownPlace(
        playhead.song.title,
        there.place.section,
        there.number + 1,
        there.place.written + 1 if there.number >= 0 else 0,
        there.lap + 1,
        there.in_last_chorus,
        playhead.transpose,
    )


def _estimates(conductor: Conductor) -> dict[str, Estimate[Any]]:
    """The tempo, metre, key and mode, each with its source."""
    settings, clock, song = conductor.latest_settings, conductor.clock, conductor.playhead.song
    from_file, is_set = settings.clock == "file", bool(settings.bpm) or clock.external
    tempo = most_trusted(
        Estimate(clock.bpm if is_set and not from_file else None, Source.CHOSEN),
        Estimate(clock.bpm if from_file else None, Source.SONG),
        Estimate(clock.bpm, Source.GUESS, clock.tempo_confidence),
    )
    is_written = bool(settings.given_meter or from_file or (song and song.meter))
    meter = most_trusted(
        Estimate(conductor.meter if isinstance(settings.meter, Meter) else None, Source.CHOSEN),
        Estimate(conductor.meter if is_written else None, Source.SONG),
        Estimate(conductor.meter, Source.GUESS, clock.meter_confidence),
    )
    assert tempo and meter
    key, mode = conductor.harmonizer.key_estimate, conductor.listener.estimate
    return {
        "tempo": tempo,
        "meter": meter,
        "key": key._replace(value=key.value and key.value.transposed(settings.transpose)),
        "mode": mode
        if settings.mode == conductor.settings.mode
        else Estimate(settings.mode, Source.CHOSEN),
    }


def _shown(estimate: Estimate[Any]) -> ShownEstimate:
    value, source, confidence = estimate
    plain = round(value, 2) if isinstance(value, int | float) else value and str(value)
    return ShownEstimate(plain, source.value, round(confidence, 2))


def _hint(transport: Transport) -> str:
    """What the player should do next, where the band is waiting for something."""
    clock, settings = transport.conductor.clock, transport.conductor.latest_settings
    if transport.waits_for_player:
        return "Waiting for you to go on."
    match transport.state:
        case TransportState.STOPPED if not settings.sync_start:
            return "Sync start is off. Press Start or Intro."
        case TransportState.STOPPED:
            return "Stopped. Pause for two seconds and play again, or press Start."
        case TransportState.HOLDING:
            return "Holding. Your next note is the next beat."
        case TransportState.LISTENING if clock.external and not clock.running:
            return "Waiting for the outside clock to start."
        case TransportState.LISTENING if settings.clock == "follow" and not settings.bpm:
            return "Play. The band comes in when it has your beat."
        case TransportState.LISTENING:
            return "Play. The band starts with your first note."
    return ""
