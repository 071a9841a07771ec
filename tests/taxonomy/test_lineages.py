import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mb_assets.errors import InputError
from mb_assets.lineages import (
    RANKS,
    format_lineage,
    lineage_from_ranks,
    looks_like_lineage,
    parse_lineage,
    rank_named,
    truncate,
)

CEREUS = (
    *("Bacteria", "", "Bacillota", "Bacilli", "Bacillales", "Bacillaceae"),
    *("Bacillus", "Bacillus_cereus"),
)
MIDDLE = "c__Bacilli;o__Bacillales;f__Bacillaceae;g__Bacillus"
PLAIN = "Bacteria;Firmicutes;Bacilli;Bacillales;Bacillaceae;Bacillus;Bacillus cereus"
SPELLINGS = {
    "MGnify 3": f"Root;k__Bacteria;p__Firmicutes;{MIDDLE};s__cereus",
    "MGnify 5": f"sk__Bacteria;k__;p__Firmicutes;{MIDDLE};s__Bacillus_cereus",
    "MGnify 6": f"sk__Bacteria;k__;p__Bacillota;{MIDDLE};s__Bacillus_cereus",
    "MGnify 6 assembly": f"d__Bacteria;k__Bacillati;p__Bacillota;{MIDDLE};s__Bacillus cereus",
    "MGnify, no domain": f"sk__;k__;p__Firmicutes;{MIDDLE};s__Bacillus_cereus",
    "Greengenes": f"k__Bacteria;p__[Firmicutes];{MIDDLE};s__cereus".replace(";", "; "),
    "GTDB": f"d__Bacteria;p__Firmicutes;{MIDDLE};s__Bacillus cereus",
    "MetaPhlAn": f"k__Bacteria;p__Firmicutes;{MIDDLE};s__Bacillus_cereus;t__1".replace(";", "|"),
    "dots": f"k__Bacteria;p__Firmicutes;{MIDDLE};s__Bacillus_cereus".replace(";", "."),
    "SILVA": PLAIN,
    "SILVA 132": "; ".join(f"D_{i}__{name}" for i, name in enumerate(PLAIN.split(";"))),
    "mothur": '"' + PLAIN.replace(";", "(100);") + '(87);"',
    "colons": PLAIN.replace(";", ":"),
    "eight plain ranks": PLAIN.replace("Bacteria;", "Bacteria;;"),
    "NCBI": "cellular organisms;" + PLAIN.replace("Bacteria;", "Bacteria;Terrabacteria group;"),
    "lower case": PLAIN.lower(),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_of_one_organism_gives_the_same_names(text):
    assert parse_lineage(text) == CEREUS
    assert looks_like_lineage(text)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("Root", "Unassigned"),
        ("", "Unassigned"),
        ("Unassigned;__;__", "Unassigned"),
        ("Root;k__Bacteria;p__;c__;o__;f__;g__;s__", "d__Bacteria"),
        ("Bacteria(100);Bacteria_unclassified(100);", "d__Bacteria"),
        ("Bacteria;TA06;uncultured;uncultured bacterium", "d__Bacteria;k__;p__TA06"),
        ("Bacteria;;Bacilli", "d__Bacteria;k__;p__;c__Bacilli"),
        ("d__Bacteria;p__Firmicutes_A", "d__Bacteria;k__;p__Bacillota_A"),
        ("k__Fungi;p__Ascomycota", "d__Eukaryota;k__Fungi;p__Ascomycota"),
        ("k__Eukaryota|p__Ascomycota", "d__Eukaryota;k__Fungi;p__Ascomycota"),
        ("sk__Fungi;k__;p__Ascomycota", "d__Eukaryota;k__Fungi;p__Ascomycota"),
        ("Fungi;Ascomycota", "d__Eukaryota;k__Fungi;p__Ascomycota"),
    ],
)
def test_blanks_padding_and_the_highest_ranks(text, canonical):
    assert format_lineage(parse_lineage(text)) == canonical


@pytest.mark.parametrize(
    ("text", "species"),
    [
        ("g__CandidatusMicrothrix;s__parvicella", "Microthrix_parvicella"),
        ("g__Candidatus Microthrix;s__Candidatus Microthrix parvicella", "Microthrix_parvicella"),
        ("g__Eubacterium;s__[Eubacterium]_eligens", "Eubacterium_eligens"),
        ("s__Clostridium_sp._CAG:288", "Clostridium_sp._CAG:288"),
        ("g__;s__bacterium_37(2011)", "bacterium_37(2011)"),
        ("g__Bacillus;s__Bacillus_sp.", ""),
    ],
)
def test_species_names(text, species):
    assert parse_lineage(text)[-1] == species


@pytest.mark.parametrize("text", ["", "Otu001", "ACGT", "M00001", "UniRef50_A6L0N6|g__Bacteroides"])
def test_other_feature_names_are_not_lineages(text):
    assert not looks_like_lineage(text)


def test_a_column_per_rank():
    ranks = ["Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species"]
    names = [*PLAIN.split(";")[:-1], "cereus"]
    assert parse_lineage(lineage_from_ranks(dict(zip(ranks, names, strict=True)))) == CEREUS
    assert lineage_from_ranks({"D": "Bacteria", "P": None, "C": "NA"}) == "d__Bacteria"


def test_ranks_by_name():
    assert truncate(CEREUS, "Phylum") == ("Bacteria", "", "Bacillota", "", "", "", "", "")
    assert {rank_named(word) for word in ("g", "g__", " Genus", "genera")} == {"genus"}
    with pytest.raises(InputError, match="Did you mean 'family'"):
        rank_named("famly")


PIECES = [*";|:[]_. ", "(9)", "k__", "p__", "g__", "s__", "Bacteria", "Fungi", "coli", "Candidatus"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_canonical_text_parses_back(text):
    lineage = parse_lineage(text)
    assert len(lineage) == len(RANKS)
    assert parse_lineage(format_lineage(lineage)) == lineage


def test_real_lineages_parse_back(shared_data):
    with gzip.open(shared_data / "taxonomy" / "lineages.txt.gz", "rt") as lines:
        lineages = [parse_lineage(line) for line in list(lines)[::10]]
    assert [parse_lineage(format_lineage(lineage)) for lineage in lineages] == lineages
