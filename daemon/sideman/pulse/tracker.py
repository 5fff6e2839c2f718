"""A causal beat tracker: a beam of hypotheses about where each onset falls in the beat.

Each hypothesis is a Kalman filter over the time of its latest onset and the beat's length,
with a distribution over which beat of the bar that is. Learnt tables say how likely each step
from one place in the bar to another is, and how accents go with strong places.
"""

from typing import NamedTuple

import numpy as np

from sideman.jit import jit

GRID = 12  # places in a beat
LONGEST_STEP = 4 * GRID  # longer steps share the table's last beat
MOST_BEATS = 6  # a longer bar is heard as bars of this many or fewer
PLACES = GRID + 2  # that the network tells apart: those in a beat, the bar line and mid-bar
# The strength of each: bar line, middle of the bar, beat, half beat, other.
STRENGTHS = np.array([2, 4, 4, 4, 4, 4, 3, 4, 4, 4, 4, 4, 0, 1])
TEMPOS = 32  # that it tells apart, from 36 to 210 BPM
BEAM = 96
SLOW = 0.68  # seconds; a longer beat is divided more finely
_SLIPS = np.array([3, 4, 6, 8, 9])
_MANNERS = (0.15, 1.0, 3.0)  # steady, free, and lurching: factors on stretch and drift
_LINGER, _LINGER_SPREAD = 0.18, 0.06  # beats that a player may add to a long note or a rest
_LINGER_HABIT = 0.3  # how far each long step moves the odds that this player does

# A row of the beam.
WEIGHT, TIME, PERIOD, _TT, _TP, _PP, _HOME, _LINGERS, PLACE, _STEP, _MANNER, COUNTS = range(12)
_COLUMNS = COUNTS + MOST_BEATS


class Rhythm(NamedTuple):
    """The learnt tables. A texture is a tune alone, or two hands."""

    steps: np.ndarray  # [texture, metre, slow or fast, place in the bar, step]: probabilities
    pairs: np.ndarray  # [texture, step before, step]: how much likelier one step makes the next
    accents: np.ndarray  # [texture, strength, stress]: log likelihood ratios


class Feel(NamedTuple):
    """How loosely a player keeps time. Tuned on validation performances."""

    jitter: float = 0.016  # seconds, of one onset
    stretch: float = 0.005  # beats that slip in a beat
    drift: float = 0.015  # the share by which the tempo moves in a beat
    loosen: float = 0.03  # how often the manner turns freer
    settle: float = 0.01  # and steadier
    patience: float = 0.03  # seconds that a beat waits for a note that is sure to come
    homing: float = 0.05  # the share of the way that tempo returns to its long-run mean in a beat
    loyalty: float = 2.6  # how much a tempo far from that mean costs
    rhythm: float = 0.8  # the exponent on the step tables
    accent: float = 0.3  # and on the accents
    ornament: float = 0.0005  # the likelihood, a second, of an onset that fits no place
    slip: float = 1e-6  # how often the beat is really somewhere else
    lingers_from: float = 1.2  # beats; the shortest step that a player lingers on
    habit: float = 0.4  # the weight of each step heard in this song, against the tables' 1


@jit
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Numba takes seconds to compile the assignment of one array to another."""
    for column in range(len(source)):
        target[column] = source[column]


@jit
def _normalise(row: np.ndarray, beats: int) -> float:
    """Make a row's counts add up to 1, and return what they added up to."""
    total = 0.0
    for count in range(beats):
        total += row[COUNTS + count]
    for count in range(beats):
        row[COUNTS + count] /= total
    return total


@jit
def place_number(place: int, beats: int) -> int:
    return GRID if place == 0 else GRID + 1 if 2 * place == beats * GRID else place % GRID


@jit
def tempo_number(period: float) -> int:
    return min(max(int(np.log(60 / 36 / period) / 0.0569 + 0.5), 0), TEMPOS - 1)


@jit
def step_number(step: int) -> int:
    return step if step <= LONGEST_STEP else LONGEST_STEP - (LONGEST_STEP - step) % GRID


def new_beam(
    time: float, periods: np.ndarray, spread: float, places: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    """Hypotheses for a first onset: `odds` [period, place, count] weighs each combination."""
    beam = np.zeros((len(periods), len(places), _COLUMNS))
    beam[..., WEIGHT], beam[..., TIME], beam[..., PLACE] = odds.sum(-1) / odds.sum(), time, places
    beam[..., _LINGERS] = 0.3
    beam[..., PERIOD] = beam[..., _HOME] = periods[:, None]
    beam[..., _TT], beam[..., _PP] = 0.015**2, (spread * periods[:, None]) ** 2
    beam[..., COUNTS : COUNTS + odds.shape[-1]] = odds / odds.sum(-1, keepdims=True)
    both = np.concatenate([beam, beam]).reshape(2, -1, _COLUMNS)
    both[1, :, _MANNER] = 1
    return both.reshape(-1, _COLUMNS)


@jit
def weigh_accent(beam: np.ndarray, ratios: np.ndarray, beats: int) -> None:
    """Take in likelihoods by [tempo, place] for the latest onset, once all its notes are known."""
    for row in beam:
        at_tempo = ratios[tempo_number(row[PERIOD])]
        for count in range(beats):
            row[COUNTS + count] *= at_tempo[place_number(count * GRID + int(row[PLACE]), beats)]
        row[WEIGHT] *= _normalise(row, beats)
        for count in range(beats):  # the player may slip a beat
            row[COUNTS + count] = 0.997 * row[COUNTS + count] + 0.003 / beats


@jit
def _children(
    beam: np.ndarray, time: float, steps: np.ndarray, pairs: np.ndarray, beats: int, feel: Feel
) -> np.ndarray:
    children = np.empty((len(beam) * 81, _COLUMNS))
    made = 0
    for row in beam:
        period, place, was = row[PERIOD], int(row[PLACE]), int(row[_MANNER])
        loosen = feel.loosen * (0.1, 1.0, 0.0)[was]
        settle = feel.settle * (0.0, 0.1, 1.0)[was]
        table = steps[int(period < SLOW)]
        elapsed = (time - row[TIME]) / period
        _copy(row, children[made])
        children[made, WEIGHT] *= feel.ornament * (
            1 + 400 * np.exp(-(((time - row[TIME]) / 0.07) ** 2))
        )
        made += 1
        nearest = int(elapsed * GRID + 0.5)
        for step in range(max(nearest - 9, 1), nearest + 11):
            span = step / GRID
            chance = 0.0
            for count in range(beats):
                chance += row[COUNTS + count] * table[count * GRID + place, step_number(step)]
            if chance < 2e-5:
                continue
            chance *= pairs[int(row[_STEP]), step_number(step)]
            lingers = row[_LINGERS] * min(max(span - feel.lingers_from, 0.0) / 2, 1.0)
            for way in range(4):  # steadier, the same, freer, or lingering and then a tempo
                manner, lingered = was + (-1, 0, 1, 0)[way], way == 3
                changes = (settle, 1 - settle - loosen, loosen, 0.0)[way]
                likelihood = lingers if lingered else (1 - lingers) * changes
                if likelihood == 0:
                    continue
                scale = span * (period * _MANNERS[manner]) ** 2
                drift = scale * feel.drift**2
                tt = (
                    row[_TT]
                    + 2 * span * row[_TP]
                    + span**2 * (row[_PP] + drift / 3)
                    + scale * feel.stretch**2
                    + lingered * (_LINGER_SPREAD * period) ** 2
                )
                tp, pp = row[_TP] + span * (row[_PP] + drift / 2), row[_PP] + drift
                spread = tt + feel.jitter**2
                error = time - row[TIME] - (span + lingered * _LINGER) * period
                if error * error > 16 * spread:
                    continue
                child = children[made]
                made += 1
                child[TIME] = time - error * feel.jitter**2 / spread
                new_period = min(max(period + error * tp / spread, 0.14), 3.2)
                child[_HOME] = row[_HOME] + (new_period - row[_HOME]) * min(0.015 * span, 1)
                child[PERIOD] = new_period + (child[_HOME] - new_period) * min(
                    feel.homing * span, 1
                )
                child[_TT], child[_TP] = tt - tt * tt / spread, tp - tt * tp / spread
                child[_PP] = pp - tp * tp / spread
                child[PLACE], child[_STEP] = (place + step) % GRID, step_number(step)
                child[_MANNER] = manner
                habit = row[_LINGERS] + _LINGER_HABIT * (lingered - lingers)
                child[_LINGERS] = min(max(habit, 0.02), 0.9)
                for count in range(beats):
                    odds = row[COUNTS + count] * table[count * GRID + place, step_number(step)]
                    child[COUNTS + (count + (place + step) // GRID) % beats] = odds + 1e-12
                _normalise(child, beats)
                stray = feel.loyalty * min(span, 2) * (4 * np.log(new_period / row[_HOME])) ** 2
                child[WEIGHT] = (
                    row[WEIGHT]
                    * chance**feel.rhythm
                    * likelihood
                    * np.exp(-0.5 * error * error / spread - stray)
                    / np.sqrt(2 * np.pi * spread)
                )
    return children[:made]


def _with_slips(beam: np.ndarray, beats: int, chance: float) -> np.ndarray:
    """The best hypothesis again at other places in the beat, so that a lost beat is found again."""
    slips = beam[:1].repeat(len(_SLIPS), 0)
    slips[:, WEIGHT] *= chance
    slips[:, PLACE] = (beam[0, PLACE] + _SLIPS) % GRID
    slips[:, COUNTS : COUNTS + beats] = 1 / beats
    return np.concatenate((beam, slips))


@jit
def learn_habit(beam: np.ndarray, habits: np.ndarray, beats: int, weight: float) -> None:
    """Count the latest step in `habits` [place in the bar, step]: songs repeat their rhythms."""
    for row in beam[:8]:
        step = int(row[_STEP])
        if 0 < step <= LONGEST_STEP - GRID:
            for count in range(beats):
                start = (count * GRID + int(row[PLACE]) - step) % (beats * GRID)
                habits[start, step] += weight * row[WEIGHT] * row[COUNTS + count]


def hear_onset(
    beam: np.ndarray, time: float, steps: np.ndarray, pairs: np.ndarray, beats: int, feel: Feel
) -> np.ndarray:
    """The beam after an onset, heaviest first. Hypotheses that agree become one."""
    children = _children(_with_slips(beam, beats, feel.slip), time, steps, pairs, beats, feel)
    kept = np.empty((BEAM, _COLUMNS))
    kept = kept[: _merge(children, (-children[:, WEIGHT]).argsort(), beats, kept)]
    kept[:, WEIGHT] /= kept[:, WEIGHT].sum()
    return kept


@jit
def _merge(children: np.ndarray, order: np.ndarray, beats: int, kept: np.ndarray) -> int:
    size, floor = 0, children[order[0], WEIGHT] * 1e-7
    for index in order:
        child = children[index]
        if child[WEIGHT] < floor:
            break
        for other in kept[:size]:
            if (
                other[PLACE] == child[PLACE]
                and other[_MANNER] == child[_MANNER]
                and abs(other[TIME] - child[TIME]) < 0.02
                and abs(other[PERIOD] - child[PERIOD]) < 0.025 * child[PERIOD]
            ):
                other[WEIGHT] += child[WEIGHT]
                share = child[WEIGHT] / other[WEIGHT]
                for column in range(TIME, COUNTS + beats):
                    if not PLACE <= column <= _MANNER:
                        other[column] += share * (child[column] - other[column])
                break
        else:
            if size < BEAM:
                _copy(child, kept[size])
                size += 1
    return size


@jit
def next_beat(
    beam: np.ndarray, after: float, beats: int, counts: np.ndarray
) -> tuple[float, float, float]:
    """The most agreed-on first beat past `after`: its time, its length and the share that agrees.

    `counts` receives the odds of each place in the bar for that beat.
    """
    ahead, times = np.empty(len(beam)), np.empty(len(beam))
    for at, row in enumerate(beam):
        line = row[TIME] - row[PLACE] / GRID * row[PERIOD]
        ahead[at] = np.ceil((after - line) / row[PERIOD])
        lingers = row[_LINGERS] * min(max(ahead[at] - row[PLACE] / GRID - 1, 0.0) / 3, 1.0)
        times[at] = line + (ahead[at] + lingers * _LINGER) * row[PERIOD]

    def agreement(first: int, at: int) -> float:
        same_tempo = abs(beam[at, PERIOD] / beam[first, PERIOD] - 1) < 0.12
        return beam[at, WEIGHT] * (same_tempo and abs(times[at] - times[first]) < 0.07)

    leader, most = 0, 0.0
    for first in range(min(len(beam), 12)):
        total = 0.0
        for at in range(len(beam)):
            total += agreement(first, at)
        if total > most:
            leader, most = first, total
    counts[:] = 0
    time = period = everyone = 0.0
    for at, row in enumerate(beam):
        share = agreement(leader, at) / most
        time, period = time + share * times[at], period + share * row[PERIOD]
        everyone += row[WEIGHT]
        for count in range(beats):
            counts[(count + int(ahead[at])) % beats] += share * row[COUNTS + count]
    return time, period, most / everyone


@jit
def note_chance(beam: np.ndarray, beat_time: float, steps: np.ndarray, beats: int) -> float:
    """How likely the next onset is to fall on that beat, if none comes before it. It counts for
    less while the player is steady, since there is then nothing to wait for."""
    chance = 0.0
    for row in beam[:12]:
        step = round((beat_time - row[TIME]) / row[PERIOD] + row[PLACE] / GRID) * GRID - int(
            row[PLACE]
        )
        if 0 < step <= LONGEST_STEP:
            for count in range(beats):
                odds = steps[int(row[PERIOD] < SLOW), count * GRID + int(row[PLACE])]
                share = row[WEIGHT] * row[COUNTS + count] * min(_MANNERS[int(row[_MANNER])], 1.0)
                chance += share * odds[step] / odds[step:].sum()
    return chance / beam[:12, WEIGHT].sum()
