"""The tree that a set of lineages spans."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mb_assets.errors import InputError
from mb_assets.lineages import RANKS, format_lineage, named_path, parse_lineage

if TYPE_CHECKING:
    import networkx as nx

Taxon = tuple[str, ...]
"""The names from the domain down to one taxon, blank ranks included. The root is ``()``."""


def parse_taxa(lineages: Iterable[str]) -> list[Taxon]:
    """The taxon at which each lineage ends."""
    if isinstance(lineages, str):
        raise InputError("lineages is one string. Give a list of lineages.")
    taxa = []
    for place, text in enumerate(lineages):
        if not isinstance(text, str):
            raise InputError(f"Lineage {place} is {text!r}, not text. Use '' for an unknown one.")
        taxa.append(named_path(parse_lineage(text)))
    return taxa


def parent_of(taxon: Taxon) -> Taxon:
    """The nearest named taxon above `taxon`."""
    return named_path(taxon[:-1])


class TaxonomyTree:
    """Some taxa and all their ancestors, under one root.

    A node is a whole path, so equal names under different parents stay apart. A blank rank is not a
    node: a taxon hangs from its nearest named ancestor.

    Attributes
    ----------
    taxa : list of tuple
        The nodes in sorted order, whatever the order of the input. The root is first, and parents
        come before their children.
    node_of : dict
        Each taxon's place in `taxa`.
    parents : int64 array of shape (n_nodes,)
        Each node's parent. The root is its own.
    """

    def __init__(self, taxa: Iterable[Taxon]) -> None:
        parents: dict[Taxon, Taxon] = {(): ()}
        for taxon in taxa:
            while taxon not in parents:
                parents[taxon] = parent_of(taxon)
                taxon = parents[taxon]
        self.taxa = sorted(parents)
        self.node_of = {taxon: node for node, taxon in enumerate(self.taxa)}
        self.parents = self.nodes(parents[taxon] for taxon in self.taxa)

    @classmethod
    def from_lineages(cls, lineages: Iterable[str]) -> "TaxonomyTree":
        """The tree of lineages in any spelling that `parse_lineage` reads."""
        return cls(parse_taxa(lineages))

    def extended(self, lineages: Iterable[str]) -> "TaxonomyTree":
        """A tree that also holds `lineages`, such as those from `read_reference`."""
        return TaxonomyTree([*self.taxa, *parse_taxa(lineages)])

    def nodes(self, taxa: Iterable[Taxon]) -> NDArray[np.int64]:
        """The node of each taxon."""
        return np.fromiter((self.node_of[taxon] for taxon in taxa), dtype=np.int64)

    def ancestry(self) -> NDArray[np.int64]:
        """For each node, its ancestor or itself at each of the eight ranks; 0 where blank."""
        depths = np.fromiter(map(len, self.taxa), dtype=np.int64)
        ancestry = np.zeros((len(self.taxa), len(RANKS)), dtype=np.int64)
        for rank in range(len(RANKS)):
            nodes = np.flatnonzero(depths == rank + 1)
            ancestry[nodes] = ancestry[self.parents[nodes]]
            ancestry[nodes, rank] = nodes
        return ancestry

    def to_networkx(self) -> "nx.DiGraph":
        """A graph with edges from parent to child.

        Nodes are canonical lineages below one called "Root", and have a `name` and a `rank`.
        """
        import networkx as nx

        graph = nx.DiGraph()
        keys = ["Root", *map(format_lineage, self.taxa[1:])]
        graph.add_node("Root", name="Root", rank="root")
        for key, taxon, parent in zip(keys[1:], self.taxa[1:], self.parents[1:], strict=True):
            graph.add_node(key, name=taxon[-1], rank=RANKS[len(taxon) - 1])
            graph.add_edge(keys[parent], key)
        return graph
