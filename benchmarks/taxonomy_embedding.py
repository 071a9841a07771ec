"""The lineage embedding beside gensim's skip-gram on the same tree, and its growth.

python benchmarks/taxonomy_embedding.py gensim     # the whole tree; gensim takes 10 walks
python benchmarks/taxonomy_embedding.py archaea    # a small tree; both take the paper's 300
python benchmarks/taxonomy_embedding.py growth     # of the embedding, and of Ward on it
python benchmarks/taxonomy_embedding.py methods    # AGNES, k-means and BIRCH on the Archaea
"""

import os
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from taxonomy_setup import N_CLUSTERS, lineages, run_apart

from mb_assets import agnes, embed_lineages
from mb_assets.taxonomy.embedding import concatenate_along_lineages
from mb_assets.taxonomy.tree import TaxonomyTree, parse_taxa
from mb_assets.taxonomy.ward import cut_linkage

PAPER_WALKS = 300
LINEAGES_PER_CLUSTER = 117_321 / N_CLUSTERS

Vectors = NDArray[np.float32]


def random_walks(tree: TaxonomyTree, n_walks: int) -> NDArray[np.int64]:
    rng, n_nodes = np.random.default_rng(0), len(tree.taxa)
    edges = np.arange(1, n_nodes), tree.parents[1:]
    upward = sparse.csr_array((np.ones(n_nodes - 1), edges), shape=(n_nodes, n_nodes))
    graph = (upward + upward.T).tocsr()
    degrees = np.diff(graph.indptr)
    steps = [np.concatenate([rng.permutation(n_nodes) for _ in range(n_walks)])]
    for _ in range(19):
        steps.append(graph.indices[graph.indptr[steps[-1]] + rng.integers(degrees[steps[-1]])])
    return np.stack(steps, axis=1)


def gensim_embedding(texts: list[str], n_walks: int) -> tuple[Vectors, float]:
    """Only training is timed, from a file, which is the mode that lets gensim use every core."""
    from gensim.models import Word2Vec

    taxa = parse_taxa(texts)
    tree = TaxonomyTree(taxa)
    model = Word2Vec(vector_size=10, window=5, min_count=0, sg=1, workers=os.cpu_count())
    with TemporaryDirectory() as folder:
        corpus = str(Path(folder) / "walks.txt")
        np.savetxt(corpus, random_walks(tree, n_walks), fmt="%d")
        model.build_vocab(corpus_file=corpus)
        start = time.perf_counter()
        model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=1)
        seconds = time.perf_counter() - start
    node_vectors = model.wv[[str(node) for node in range(len(tree.taxa))]]
    return concatenate_along_lineages(node_vectors, tree, taxa), seconds


def purity(vectors: Vectors, texts: list[str]) -> str:
    from mb_assets.taxonomy.quality import rank_purity

    labels = cut_linkage(agnes(vectors), round(len(texts) / LINEAGES_PER_CLUSTER))
    shares = rank_purity(labels, texts)
    return "  ".join(f"{rank} {shares[rank]:.3f}" for rank in ("phylum", "family", "genus"))


def compare(texts: list[str], gensim_walks: int, our_walks: list[int]) -> None:
    vectors, seconds = gensim_embedding(texts, gensim_walks)
    scaled = seconds * PAPER_WALKS / gensim_walks
    print(f"gensim, {gensim_walks} walks: {seconds:.1f} s, so {scaled:.0f} s at {PAPER_WALKS}")
    print(f"  purity: {purity(vectors, texts)}")
    for n_walks in our_walks:
        run = run_apart(partial(embed_lineages, n_walks=n_walks), texts)
        print(f"ours, {n_walks} walks: {run}, {scaled / run.seconds:.0f}x")
        print(f"  purity: {purity(run.result, texts)}")


def compare_methods(texts: list[str]) -> None:
    from mb_assets.taxonomy.quality import compare_clusterings

    n_clusters = round(len(texts) / LINEAGES_PER_CLUSTER)
    methods = compare_clusterings(embed_lineages(texts), texts, n_clusters=n_clusters)
    for method, scores in methods.items():
        print(method, *(f"{name} {score:.4g}" for name, score in scores.items()), sep="  ")


def growth() -> None:
    for texts in map(lineages, (0.1, 1, 10)):
        embedding = run_apart(embed_lineages, texts)
        ward = run_apart(agnes, embedding.result)
        print(f"{len(texts):>9,} lineages: embedding {embedding}, Ward {ward}", flush=True)


def archaea() -> list[str]:
    return [text for text in lineages() if text.startswith("sk__Archaea")]


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["gensim"]:
            compare(lineages(), gensim_walks=10, our_walks=[10])
        case ["archaea"]:
            compare(archaea(), gensim_walks=PAPER_WALKS, our_walks=[10, PAPER_WALKS])
        case ["growth"]:
            growth()
        case ["methods"]:
            compare_methods(archaea())
        case _:
            sys.exit(__doc__)
