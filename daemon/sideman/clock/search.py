"""One round of the tracker's beam search: the ways to explain an onset, and the best of them."""

from typing import NamedTuple

import numpy as np

from sideman.clock import tempo
from sideman.clock.forecast import Forecast, forecast_density, trust_for
from sideman.clock.grid import GRID, MOST_BEATS, step_number
from sideman.clock.hypotheses import History, Hypotheses
from sideman.clock.tempo import DRIFTING, ELASTIC, PERIOD, TIME
from sideman.jit import jit

# Columns of a move. `SLIP` is the ticks by which the count was out.
_MOVE = 5
PARENT, STEP, SLIP, METER, BREAK = range(_MOVE)
NO_BREAK, PAUSE, LURCH = range(3)  # in the player's time; a lurch is a sudden change of tempo

_MOST_STEPS = 64  # that are tried for one hypothesis
_MERGED_TEMPOS = 0.04  # the share by which hypotheses may differ in tempo and still become one
_NEGLIGIBLE = 1e-6  # of the best child's weight
# A slip goes back to the last rest, where the beat was probably lost, or about so many onsets.
_REST, _SLIPPED_ONSETS = 2 * GRID, 12
_SHORTEST_PAUSE, _USUAL_PAUSE = 0.2, 1.0  # seconds by which a note is late
_RESTARTS = 0.5  # the odds that a pause ends on a bar line, whatever was to come
_LEAST_LURCH, _MOST_LURCH = 0.045, 0.35  # seconds; a share of the step
_RUSHES = 0.3  # the odds that a lurch is to a quicker tempo
# The tempo curve times only long steps, since in short ones the filters show where the bar ends.
_LONG_STEP, _MOST_TRUST = 2 * GRID, 0.95
_SAME_NOTE_VALUE = 0.22  # a log ratio of tempos: more than rubato, and less than four to three
_NEVER = 1e-12  # in place of 0, so that some hypothesis always has weight
_LIKELY_STEP = 0.05  # the least probability of a step that is tried after a break


class BeamSettings(NamedTuple):
    """Tuned on validation performances."""

    rhythm: float = 1.0  # the exponent on the probability of a step
    accent: float = 1.0  # and on that of its accents
    miscount: float = 1e-3  # how often the beat is really another of the bar
    recount: float = 1e-3  # or at the place that the metre network believes
    slip: float = 1e-5  # or lies between the beats that were counted
    pause: float = 1e-3  # how often the player hesitates before a note
    lurch: float = 2e-3  # or changes tempo at once
    dissent: float = 1.0  # the factor, at each onset, on those who put the beat elsewhere
    floor: float = 0.0  # of the best hypothesis's weight, below which such a one is dropped
    size: int = 20  # of the beam


@jit
def silence(hazards: np.ndarray, steps: int, bar: int) -> float:
    """The probability of no onset in so many ticks. After eight bars, a rest says nothing more."""
    chance = 1.0
    for step in range(min(steps, 8 * bar)):
        chance *= 1 - hazards[step_number(step, bar)]
    return chance + 1e-30


@jit
def weigh(
    weights: np.ndarray, merits: np.ndarray, accents: np.ndarray, grades: np.ndarray, say: float
) -> np.ndarray:
    """Each hypothesis's share, given its merit and the `grades` of the last group's accents."""
    shares = np.empty(len(weights))
    for row in range(len(shares)):
        fit = 0.0
        for accent, grade in enumerate(grades):
            fit += accents[row, accent, grade]
        shares[row] = weights[row] * merits[row] * np.exp(say * fit)
    total = shares.sum()
    for row in range(len(shares)):
        shares[row] /= total
    return shares


@jit
def near_tempo(rows: Hypotheses, weights: np.ndarray, period: float) -> np.ndarray:
    """The weights, with next to none for those who take another note value for the beat."""
    kept = np.empty(len(weights))
    for row in range(len(kept)):
        kept[row] = weights[row] * _NEVER
        for own in rows.filters[row, :, PERIOD]:
            if abs(np.log(own / period)) < _SAME_NOTE_VALUE:
                kept[row] = weights[row]
    return kept


@jit
def children(
    rows: Hypotheses,
    weights: np.ndarray,
    hazards: np.ndarray,
    timing: np.ndarray,
    forecast: Forecast,
    believed: np.ndarray,
    history: History,
    beam: BeamSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """The ways to explain the latest onset: their weights, and their moves [child, column].

    `forecast` is the tempo curve's. `believed` [metre, count] is where the metre network puts the
    onset before it.
    """
    time, gap = history.times[0], history.times[0] - history.times[1]
    most = len(weights) * (_MOST_STEPS + 1) + (2 + len(history.bars)) * MOST_BEATS * GRID
    odds, moves = np.empty(most), np.empty((most, _MOVE), np.int64)

    def add(made: int, weight: float, parent: int, step: int) -> int:
        odds[made], move = weight, moves[made]
        move[PARENT], move[STEP], move[METER] = parent, step, rows.meters[parent]
        move[SLIP], move[BREAK] = 0, NO_BREAK
        return made + 1

    # A note that takes no step mostly comes at once, but a stray one may come at any time.
    ornament = 0.7 * np.exp(-gap / 0.06) / 0.06 + 0.3 * np.exp(-gap / 0.5) / 0.5
    made = best = 0
    for row in range(len(weights)):
        made = add(made, weights[row] * hazards[row, 0] ** beam.rhythm * ornament, row, 0)
        filters, bar = rows.filters[row], history.bars[rows.meters[row]]
        ticks = GRID * (time - filters[ELASTIC, TIME]) / filters[ELASTIC, PERIOD]
        reach = min(4 + ticks / 3, _MOST_STEPS / 2 - 2)
        first = max(int(ticks - 1.3 * reach), 1)
        quiet = silence(hazards[row], first, bar)
        trust = _MOST_TRUST * trust_for(forecast, filters[ELASTIC, PERIOD])
        for step in range(first, int(ticks + 0.7 * reach) + 2):
            hazard = hazards[row, step_number(step, bar)]
            if hazard > 1e-5 or step % (GRID // 4) == 0:
                fit = tempo.density(filters, timing[row], rows.positions[row, 0], step, time)
                if step >= _LONG_STEP:
                    fit += trust * (forecast_density(forecast, step, time) - fit)
                weight = weights[row] * (quiet * hazard) ** beam.rhythm * fit
                if weight > _NEGLIGIBLE * odds[best]:
                    made = add(made, weight, row, step)
                    best = made - 1 if weight > odds[best] else best
            quiet *= 1 - hazard

    # The leader again, going on at another tempo, or after a pause, when a new bar is likely too.
    leader = int(np.argmax(weights))
    filters, bar = rows.filters[leader], history.bars[rows.meters[leader]]
    quiet = 1.0
    for step in range(1, bar + 1):
        chance = quiet * hazards[leader, step]
        quiet -= chance
        expected = filters[ELASTIC, PERIOD] * step / GRID
        late = time - filters[ELASTIC, TIME] - expected
        if chance > _LIKELY_STEP and _LEAST_LURCH < abs(late) < _MOST_LURCH * expected:
            fit = (1.0 if late > 0 else _RUSHES) / (_MOST_LURCH * expected)
            made = add(made, weights[leader] * beam.lurch * chance * fit, leader, step)
            moves[made - 1, BREAK] = LURCH
        chance += _RESTARTS if (rows.positions[leader, 0] + step) % bar == 0 else 0.0
        if chance > _LIKELY_STEP and late > _SHORTEST_PAUSE:
            fit = _USUAL_PAUSE / (_USUAL_PAUSE + late) ** 2
            made = add(made, weights[leader] * beam.pause * chance * fit, leader, step)
            moves[made - 1, BREAK] = PAUSE

    # The best child again at other places in the bar, so that a lost beat is found again.
    parent, step = moves[best, PARENT], moves[best, STEP]
    for meter in range(len(history.bars)):
        same = meter == rows.meters[parent]
        bar, part = history.bars[meter], GRID // (3 if history.compound[meter] else 4)
        for slip in range(-bar // 2 + 1, bar // 2 + 1):
            chance = beam.slip if same and abs(slip) <= GRID // 2 and slip % part == 0 else 0.0
            if slip % GRID == 0:
                count = (rows.positions[parent, 0] + slip) % bar // GRID
                chance = (beam.miscount if same else 0.0) + beam.recount * believed[meter, count]
            if chance >= min(beam.slip, beam.miscount) and not (same and slip == 0):
                made = add(made, odds[best] * chance, parent, step)
                moves[made - 1, SLIP], moves[made - 1, METER] = slip, meter
    return odds[:made], moves[:made]


@jit
def retrace(before: np.ndarray, step: int, slip: int, known: int, after: np.ndarray) -> None:
    """Fill the positions `after`: those `before` and one `step` on, all moved by `slip`."""
    after[0] = before[0] + step + slip
    for at in range(1, known):
        gap = after[at - 1] - slip - before[at - 1]
        if slip % GRID and gap >= (_REST if at < _SLIPPED_ONSETS else abs(slip)):
            slip = 0
        after[at] = before[at - 1] + slip


@jit
def _tempos_differ(filters: np.ndarray, others: np.ndarray) -> bool:
    present = abs(filters[DRIFTING, PERIOD] / others[DRIFTING, PERIOD] - 1)
    usual = abs(filters[ELASTIC, PERIOD] / others[ELASTIC, PERIOD] - 1)
    return present > _MERGED_TEMPOS or usual > 2 * _MERGED_TEMPOS


@jit
def merge(
    old: Hypotheses,
    odds: np.ndarray,
    moves: np.ndarray,
    order: np.ndarray,
    history: History,
    beam: BeamSettings,
    new: Hypotheses,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `new` with the children in `order`. Return each row's weight, and its heaviest child.

    Those that agree on the metre, the place in the bar and the tempo become one. `new` has a spare
    row, in which each child is tried.
    """
    most, time = len(new.meters) - 1, history.times[0]
    weights, chosen = np.zeros(most), np.empty(most, np.int64)
    size = 0
    for child in order[: 4 * most]:
        if odds[child] < odds[order[0]] * _NEGLIGIBLE:
            break
        move, filters = moves[child], new.filters[size]
        parent, step, meter = move[PARENT], move[STEP], move[METER]
        position, row = old.positions[parent, 0] + step + move[SLIP], 0
        dissents = size > 0 and (position - new.positions[0, 0]) % GRID > 0
        if dissents and odds[child] < odds[order[0]] * beam.floor:
            continue
        before = old.filters[parent]
        if move[BREAK] != NO_BREAK:
            taken = (time - before[ELASTIC, TIME]) * GRID / step
            period = taken if move[BREAK] == LURCH else before[DRIFTING, PERIOD]
            before = tempo.resumed(before, step, time, period)
        tempo.advance(before, step, time, filters, new.tempo_cues[size])
        while row < size and (
            new.meters[row] != meter
            or (new.positions[row, 0] - position) % history.bars[meter]
            or _tempos_differ(new.filters[row], filters)
        ):
            row += 1
        if row == size < most:
            known = len(history.times)
            retrace(old.positions[parent], step, move[SLIP], known, new.positions[row])
            new.meters[row], chosen[row] = meter, child
            size += 1
        if row < size:
            weights[row] += odds[child] * (beam.dissent if dissents else 1.0)
    return weights[:size], chosen[:size]
