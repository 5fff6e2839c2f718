"""The tempos that the band can play, in beats a minute."""

SLOWEST_BPM, FASTEST_BPM = 20, 400


def playable_bpm(bpm: float) -> float:
    """The nearest tempo that is within the limits."""
    return min(max(bpm, SLOWEST_BPM), FASTEST_BPM)
