import networkx as nx
import pytest

from mb_assets.errors import InputError
from mb_assets.taxonomy.references import read_reference
from mb_assets.taxonomy.tree import TaxonomyTree

NCBI = [
    (1, 1, "no rank", "root"),
    (2, 131567, "domain", "Bacteria"),
    (1239, 1783272, "phylum", "Bacillota"),
    (1386, 1239, "genus", "Bacillus"),
    (1396, 86661, "species", "Bacillus cereus"),
    (86661, 1386, "species group", "Bacillus cereus group"),
    (131567, 1, "cellular root", "cellular organisms"),
    (226900, 1396, "strain", "Bacillus cereus ATCC 14579"),
    (1783272, 2, "kingdom", "Bacillati"),
]


@pytest.fixture
def taxdump(tmp_path):
    nodes = [f"{taxon}\t|\t{parent}\t|\t{rank}\t|\t\t|\t0\t|\n" for taxon, parent, rank, _ in NCBI]
    names = [f"{taxon}\t|\t{name}\t|\t\t|\tscientific name\t|\n" for taxon, *_, name in NCBI]
    (tmp_path / "nodes.dmp").write_text("".join(nodes))
    (tmp_path / "names.dmp").write_text("".join(names) + "2\t|\teubacteria\t|\t\t|\tsynonym\t|\n")
    return tmp_path


def test_graph_skips_blank_ranks_and_keeps_namesakes_apart():
    graph = TaxonomyTree.from_lineages(["d__Bacteria;g__Same", "d__Archaea;g__Same"]).to_networkx()
    assert nx.is_arborescence(graph)
    assert len(graph) == 5
    (genus,) = graph.successors("d__Archaea")
    assert graph.nodes[genus] == {"name": "Same", "rank": "genus"}


def test_ncbi_dump_extends_a_tree_in_another_spelling(taxdump):
    reference = read_reference(taxdump)
    assert reference == read_reference(taxdump / "nodes.dmp")
    tree = TaxonomyTree.from_lineages(["Root;k__Bacteria;p__Firmicutes"]).extended(reference)
    names = [taxon[-1] for taxon in tree.taxa[1:]]
    assert names == ["Bacteria", "Bacillota", "Bacillus", "Bacillus_cereus"]
    assert tree.ancestry()[-1].tolist() == [1, 0, 2, 0, 0, 0, 3, 4]


def test_gtdb_file_gives_its_species(shared_data):
    reference = read_reference(shared_data / "taxonomy" / "gtdb_ar53_taxonomy_r207.tsv.gz")
    assert len(reference) == 3412  # the archaeal species clusters of release 207


@pytest.mark.parametrize(
    ("content", "cause"),
    [("1\t|\troot\t|\t\t|\tscientific name\t|\n", "no scientific name"), ("1 root\n", "line 1")],
)
def test_a_damaged_dump_is_refused(taxdump, content, cause):
    (taxdump / "names.dmp").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_reference(taxdump)


def test_a_file_without_lineages_is_refused(tmp_path):
    (tmp_path / "counts.tsv").write_text("sample\tcount\na\t1\n")
    with pytest.raises(InputError, match="holds no lineages"):
        read_reference(tmp_path / "counts.tsv")
