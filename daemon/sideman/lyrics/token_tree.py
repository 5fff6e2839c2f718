"""Many texts that share their beginnings, read by a transformer in one attention cache.

A mask shows each token only its own ancestors, so a prompt is read once, and nothing is copied
when a text branches.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from sideman.lyrics.prompt import NO_CUES, Cues
from sideman.models.runtime import InferenceSession


@dataclass(eq=False)
class Node:
    """A token after its ancestors. The root has no token and no parent."""

    parent: "Node | None" = None
    token: int = 0
    cues: Cues = NO_CUES
    chances: np.ndarray | None = None  # log probabilities of the next token, once they are read
    _children: dict[tuple[int, Cues], "Node"] = field(default_factory=dict)

    def after(self, tokens: Iterable[int], cues: Cues = NO_CUES) -> "Node":
        """The node at the end of those further tokens."""
        node = self
        for token in tokens:
            node = node._children.setdefault((token, cues), Node(node, token, cues))
        return node

    def path(self, start: "Node | None" = None) -> list["Node"]:
        """The nodes after `start`, or after the root, down to this one."""
        nodes, node = [], self
        while node.parent and node is not start:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]

    def log_chance(self) -> float:
        """Its token's log probability. Its parent must have been read."""
        assert self.parent and self.parent.chances is not None
        return float(self.parent.chances[self.token])

    def clear(self) -> None:
        """Drop all that lies below, at once: the garbage collector would leave it for long."""
        nodes = [self]
        for node in nodes:
            nodes += node._children.values()
            node._children = {}


class TokenTree:
    """Runs a fluent model on the nodes below `root`."""

    def __init__(self, session: InferenceSession) -> None:
        self._session, self.root = session, Node()
        self._shapes = {each.name: each.shape for each in session.get_inputs()}
        self.has_cues = "cues" in self._shapes
        self.clear()

    def clear(self) -> None:
        """Forget every text."""
        self.root.clear()
        layers, heads, _, width = self._shapes["past"]
        self._past = np.zeros((layers, heads, 0, width), np.float32)
        self._cached: list[Node] = []

    def read(self, wanted: Sequence[Node]) -> None:
        """Give each of the nodes its `chances`. Only their ancestors stay in the cache."""
        paths = [node.path() for node in wanted]
        needed = dict.fromkeys(node for path in paths for node in path)
        unread = {node for node in wanted if node.chances is None}
        kept = [at for at, node in enumerate(self._cached) if node in needed and node not in unread]
        old = [self._cached[at] for at in kept]
        known = set(old)
        new = [node for node in needed if node not in known]
        if not unread:
            return
        columns = {node: at for at, node in enumerate(old + new)}
        visible = np.zeros((len(new), len(columns)), bool)
        for sees, node in zip(visible, new, strict=True):
            sees[[columns[each] for each in node.path()]] = True
        rows = [at for at, node in enumerate(new) if node in unread]
        past = self._past.take(kept, 2)
        inputs = {
            "tokens": np.array([node.token for node in new], np.int64),
            "cues": np.array([node.cues for node in new], np.int64),
            "wanted": np.array(rows, np.int64),
            "visible": visible,
            "past": past,
        }
        chances, added = self._session.run(None, {name: inputs[name] for name in self._shapes})
        for row, each in zip(rows, chances if self.has_cues else chances[rows], strict=True):
            new[row].chances = each
        self._past, self._cached = np.concatenate([past, added], 2), old + new
