import pytest

from mb_assets import InputError, read_table
from mb_assets.tables.ranks import sum_to_rank

TABLE = "sample,1,2,3,4\nx,1,2,4,8\ny,0,0,0,1\n"
BY_GENUS = {
    "d__Bacteria;k__;p__Pa;c__Ca;o__Oa;f__Fa;g__Ga": [3, 0],
    "d__Bacteria;k__;p__Pa": [4, 0],
    "Unassigned": [8, 1],
}
LINEAGES = (
    "1\tk__Bacteria; p__Pa; c__Ca; o__Oa; f__Fa; g__Ga; s__x\n"
    "2\tBacteria;Pa;Ca;Oa;Fa;Ga\n"
    "3\tk__Bacteria;p__Pa;c__;o__;f__;g__;s__\n"
)
RANK_COLUMNS = (
    '"Kingdom","Phylum","Class","Order","Family","Genus"\n'
    '"3","Bacteria","Pa",NA,NA,NA,NA\n'
    '"1","Bacteria","Pa","Ca","Oa","Fa","Ga"\n'
    '"2","Bacteria","Pa","Ca","Oa","Fa","Ga"\n'
)


def by_feature(table):
    return dict(zip(table.features, table.counts.toarray().T.tolist(), strict=True))


@pytest.mark.parametrize(
    "taxonomy", [LINEAGES, f"Feature ID\tTaxon\n{LINEAGES}", RANK_COLUMNS, f'"",{RANK_COLUMNS}']
)
def test_sums_keep_what_has_no_name_at_the_rank(write, taxonomy):
    table = sum_to_rank(read_table(write(TABLE), taxonomy=write(taxonomy, "tax")), "Genus")
    assert by_feature(table) == BY_GENUS
    assert table.lineages == table.features


def test_columns_of_ranks_in_the_table(write):
    table = read_table(write("id,x,y,Kingdom,Phylum\nu,1,2,Bacteria,Pa\nv,3,0,Bacteria,Pa\n"))
    assert table.features == ["u", "v"]
    assert by_feature(sum_to_rank(table, "phylum")) == {"d__Bacteria;k__;p__Pa": [4, 2]}


def test_dada2_sequences_match_numbered_rows_only_in_order(write):
    table = write(f",{'AC' * 20},{'GT' * 20}\nx,1,2\ny,3,4\n")
    in_order = write(",Kingdom,Phylum\nASV1,Bacteria,Pa\nASV2,Archaea,NA\n", "tax")
    assert read_table(table, taxonomy=in_order).lineages == ["d__Bacteria;k__;p__Pa", "d__Archaea"]
    with pytest.raises(InputError, match="shares no id"):
        read_table(
            table, taxonomy=write(",Kingdom,Phylum\nASV2,Archaea,NA\nASV1,Bacteria,Pa\n", "t")
        )


@pytest.mark.parametrize(
    ("taxonomy", "message"),
    [
        ("id\ttaxonomy\n1\tk__A\n1\tk__B\n", "line 3: duplicate id '1'"),
        ("id\tlength\n1\t250\n", "has no lineages"),
    ],
)
def test_faulty_taxonomy(write, taxonomy, message):
    with pytest.raises(InputError, match=message):
        read_table(write(TABLE), taxonomy=write(taxonomy, "tax"))


def test_a_rank_that_cannot_be_summed(write):
    with pytest.raises(InputError, match="--taxonomy"):
        sum_to_rank(read_table(write(TABLE)), "genus")
    table = read_table(write("taxon,x\nk__Bacteria;p__Pa,1\n"))
    with pytest.raises(InputError, match="No feature of the table has a genus"):
        sum_to_rank(table, "genus")
    with pytest.raises(InputError, match="Did you mean 'genus'"):
        sum_to_rank(table, "gens")
