import pytest

from mb_assets import InputError, read_table


def grid(corner, rows, columns, values=((1, 2), (3, 5))):
    lines = [[corner, *columns], *([row, *cells] for row, cells in zip(rows, values, strict=True))]
    return "".join("\t".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize(
    ("samples", "features"),
    [
        (["p", "q"], ["k__Bacteria;p__Firmicutes", "k__Archaea"]),
        (["p", "q"], ["ASV_1", "ASV_2"]),
        (["p", "q"], ["ACGT" * 20, "TTGA" * 20]),
        (["p", "q"], ["Bacteroides", "Prevotella"]),
        (["ERR123456", "SRR654321"], ["p", "q"]),
        (["S1", "S2"], ["p", "q"]),
    ],
)
def test_ids_decide_either_way_round(write, samples, features):
    for text in (grid("", samples, features), grid("", features, samples)):
        table = read_table(write(text))
        assert (table.samples, table.features) == (samples, features)


@pytest.mark.parametrize(("corner", "samples"), [("Sample_ID", "pq"), ("#OTU ID", "uv")])
def test_the_header_decides(write, corner, samples):
    assert read_table(write(grid(corner, "pq", "uv"))).samples == list(samples)


def test_ids_outweigh_a_header_left_over_from_transposing(write):
    assert read_table(write(grid("#OTU ID", "pq", ["OTU1", "OTU2"]))).samples == ["p", "q"]


def test_proportions_decide(write):
    assert read_table(write(grid("", "pq", "uv", [(0.2, 0.8), (0.5, 0.5)]))).samples == ["p", "q"]
    assert read_table(write(grid("", "pq", "uv", [(20, 50), (80, 50)]))).samples == ["u", "v"]


def test_an_ambiguous_table_asks_and_takes_any_hint(write):
    path = write(grid("", "pq", "uv"))
    with pytest.raises(InputError, match="--samples-in"):
        read_table(path)
    with pytest.raises(InputError, match="Neither shares an id"):
        read_table(path, sample_ids=["z"])
    assert read_table(path, samples_in="rows").counts.toarray().tolist() == [[1, 2], [3, 5]]
    assert read_table(path, sample_ids=["v", "z"]).counts.toarray().tolist() == [[1, 3], [2, 5]]
    assert read_table(path, feature_ids=["u"]).samples == ["p", "q"]


def test_numbered_samples_do_not_match_numbered_otus(write):
    assert read_table(write(grid("#OTU ID", "12", "uv")), sample_ids="12").samples == ["u", "v"]


def test_a_transposed_table_keeps_its_row_of_lineages(write):
    table = read_table(write("id\tu\tv\np\t1\t2\nq\t0\t3\ntaxonomy\tk__Bacteria\tk__Archaea\n"))
    assert (table.samples, table.lineages) == (["p", "q"], ["k__Bacteria", "k__Archaea"])


def test_columns_that_describe_samples_are_not_ranks(write):
    table = read_table(write("sample,class,species,u\np,ill,mouse,2\nq,well,rat,3\n"))
    assert (table.samples, table.features) == (["p", "q"], ["u"])
    assert "'class', 'species'" in table.notes[1]


@pytest.mark.parametrize(
    ("in_file", "known"),
    [
        (["a_1_Abundance-RPKs", "b_1_Abundance-RPKs"], ["a_1", "b_1"]),
        (["X101", "soil.2"], ["101", "soil-2"]),
    ],
)
def test_ids_that_tools_altered_match_the_metadata(write, in_file, known):
    assert read_table(write(grid("", "pq", in_file)), sample_ids=known).samples == known


@pytest.mark.parametrize(
    ("text", "samples", "features"),
    [
        (",WT,KO,taxonomy\n1,5,6,k__A\n2,7,8,k__B\n", ["WT", "KO"], ["1", "2"]),
        (",taxonomy,p\n815,k__A,5\n90,k__B,7\n", ["p"], ["815", "90"]),
        ("sample,strain,reads,u\np,K12,9,1\nq,B,8,2\n", ["p", "q"], ["reads", "u"]),
    ],
)
def test_names_that_resemble_header_words(write, text, samples, features):
    table = read_table(write(text))
    assert (table.samples, table.features) == (samples, features)


def test_a_replicate_number_is_not_an_ending(write):
    table = read_table(write(grid("OTU", "pq", ["a_2", "b_2"])), sample_ids=["a", "b"])
    assert table.samples == ["a_2", "b_2"]
