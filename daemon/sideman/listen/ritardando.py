"""Whether the player is slowing down, from the gaps between their notes.

It needs no beat, since a beat tracker may well take a ritardando for a syncopation.
"""

from collections import deque

from sideman.lazy import np

_TOGETHER = 0.07  # seconds within which keys are one onset
_RECENT, _EARLIER = 5.0, 30.0  # seconds: the gaps in question, and those they are compared with
_FEWEST = (4, 12)  # gaps of each
# Each curve is a stretch of time at the last note, and the seconds over which it grew.
_STEADY = [(stretch, 1e6) for stretch in (0.94, 0.97, 1.0, 1.03, 1.06, 1.09)]
_SLOWING = [(stretch, span) for stretch in (1.2, 1.3, 1.42, 1.56, 1.75) for span in (2.5, 4.5, 7.0)]
_SPREAD, _JITTER = 0.03, 0.02  # of a gap: as a share, and in seconds
_NEW_RHYTHM = 0.03  # the density of a gap that is like no earlier one
_SURE = 2.5  # the log of the odds; steady validation tunes reach it on 2% of their long notes


class Ritardando:
    """Compares the latest gaps, with each curve of slowing undone, to the song's earlier ones."""

    def __init__(self) -> None:
        self._onsets: deque[float] = deque(maxlen=128)

    def hear(self, time: float) -> None:
        if not self._onsets or time - self._onsets[-1] > _TOGETHER:
            self._onsets.append(time)

    def is_slowing(self) -> bool:
        onsets = np.array(self._onsets)
        gaps = np.diff(onsets)
        ago = onsets[-1:] - onsets[1:] + gaps / 2
        recent, earlier = ago < _RECENT, gaps[(ago > _RECENT + 2) & (ago < _EARLIER)]
        if recent.sum() < _FEWEST[0] or len(earlier) < _FEWEST[1]:
            return False
        stretches, spans = np.array(_STEADY + _SLOWING).T[:, :, None]
        stretch = 1 + (stretches - 1) * np.maximum(1 - ago[recent] / spans, 0)  # [curve, gap]
        errors = np.log(gaps[recent] / stretch)[:, :, None] - np.log(earlier)
        spread = _SPREAD + _JITTER / earlier
        density = (np.exp(-0.5 * (errors / spread) ** 2) / spread).mean(2) / np.sqrt(2 * np.pi)
        fits = np.log(density + _NEW_RHYTHM).sum(1)
        return bool(fits[len(_STEADY) :].max() - fits[: len(_STEADY)].max() > _SURE)
