"""Five probabilistic models of chord sequences. Each fits to a `Chain` for the shared filter."""

from collections.abc import Callable, Sequence

from sideman.harmony.markov import Chain
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.progressions import dirichlet, finite

MODELS: dict[str, Callable[[Sequence[LeadSheet]], Chain]] = {
    "absolute": finite.absolute,
    "functional": finite.functional,
    "second-order": finite.second_order,
    "hdp-hmm": dirichlet.sticky_hmm,
    "hdp-hsmm": dirichlet.hsmm,
}
