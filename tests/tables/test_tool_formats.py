"""The layouts of profilers and of MGnify. Each read is counted once."""

import pytest

from mb_assets import InputError, read_table


def tabs(text):
    return text.replace(" > ", "\t")


def as_dict(table):
    rows = table.counts.toarray().T.tolist()
    return dict(zip(table.features, rows, strict=True))


METAPHLAN = tabs("""#mpa_vJan21
#metaphlan a.fastq,b.fastq --input_type fastq
#SampleID > Metaphlan_Analysis
#clade_name > NCBI_tax_id > relative_abundance > additional_species
UNCLASSIFIED > -1 > 10.0 > -
k__Bacteria > 2 > 90.0 > -
k__Bacteria|p__A > 2|1 > 60.00001 > -
k__Bacteria|p__B > 2|3 > 30.0 > -
k__Bacteria|p__A|c__C > 2|1|4 > 60.0 > k__Bacteria|p__A|c__D
k__Bacteria|p__B|c__E > 2|3|5 > 25.0 > -
""")

KRAKEN = tabs("""50.0 > 100 > 100 > U > 0 > unclassified
50.0 > 100 > 1 > R > 1 > root
49.5 > 99 > 9 > D > 2 >   Bacteria
45.0 > 90 > 0 > P > 3 >     Pa
30.0 > 60 > 10 > C > 4 >       Ca
25.0 > 50 > 20 > S > 5 >         Xus yus
15.0 > 30 > 30 > S1 > 6 >           Xus yus K12
15.0 > 30 > 30 > F > 7 >       Fa
""")


def test_metaphlan_keeps_leaves_and_what_they_leave_over(write):
    table = read_table(write(METAPHLAN, "gut1_profile.txt"))
    assert table.samples == ["gut1"]
    assert as_dict(table) == {
        "k__Bacteria|p__B": [5],
        "k__Bacteria|p__A|c__C": [60],
        "k__Bacteria|p__B|c__E": [25],
    }
    assert table.lineages == table.features


def test_a_transposed_metaphlan_table_is_counted_once(write):
    table = read_table(write("sample,k__A,k__A|p__B,k__A|p__C\nx,100,40,60\ny,100,100,0\n"))
    assert as_dict(table) == {"k__A|p__B": [40, 100], "k__A|p__C": [60, 0]}


@pytest.mark.parametrize("text", [KRAKEN, KRAKEN.replace("\t", ";").replace(".", ",")])
def test_kraken_follows_the_indentation(write, text):
    table = read_table(write(text, "gut1.kraken2.report.txt"))
    assert table.samples == ["gut1"]
    assert as_dict(table) == {
        "Unassigned": [1],
        "d__Bacteria": [9],
        "d__Bacteria;k__;p__Pa;c__Ca": [10],
        "d__Bacteria;k__;p__Pa;c__Ca;o__;f__;g__;s__Xus_yus": [50],
        "d__Bacteria;k__;p__Pa;c__;o__;f__Fa": [30],
    }


@pytest.mark.parametrize("end", [-15, KRAKEN.rindex("15.0")])
def test_a_kraken_report_cut_short(write, end):
    with pytest.raises(InputError, match="cut short"):
        read_table(write(KRAKEN[:end]))


def test_bracken_alone_and_combined(write):
    start = "name\ttaxonomy_id\ttaxonomy_lvl\t"
    header = "kraken_assigned_reads\tadded_reads\tnew_est_reads\tfraction_total_reads"
    alone = read_table(write(f"{start}{header}\nXus yus\t5\tS\t7\t2\t9\t1.0\n", "a.bracken"))
    assert (alone.samples, as_dict(alone)) == (["a"], {"Xus yus": [9]})
    assert alone.lineages == ["g__Xus;s__Xus yus"]
    both = read_table(write(f"{start}a_num\ta_frac\tb_num\tb_frac\nXus\t5\tG\t9\t1.0\t4\t1.0\n"))
    assert (both.samples, as_dict(both)) == (["a", "b"], {"Xus": [9, 4]})


def test_humann_keeps_community_totals(write):
    rows = "UNMAPPED\t9\t9\nPWY-1: x\t5\t3\nPWY-1: x|g__A.s__B\t4\t3\nPWY-1: x|unclassified\t1\t0\n"
    assert as_dict(read_table(write(f"# Pathway\ta\tb\n{rows}"))) == {"PWY-1: x": [5, 3]}


def test_mothur_keeps_its_first_label(write):
    shared = tabs(
        "label > Group > numOtus > Otu1 > Otu2\n0.03 > 01 > 2 > 1 > 0\n0.05 > 01 > 1 > 1\n"
    )
    taxonomy = write(
        'OTU\tSize\tTaxonomy\nOtu2\t3\t"Bacteria(100);Firmicutes(99);"\n', "t.taxonomy"
    )
    table = read_table(write(shared), taxonomy=taxonomy)
    assert (table.samples, as_dict(table)) == (["01"], {"Otu1": [1], "Otu2": [0]})
    assert table.lineages == ["", "Bacteria(100);Firmicutes(99);"]


def test_qiime_export_with_numbers_for_ids(write):
    text = "# Constructed from biom file\n#OTU ID\t101\t102\ttaxonomy\n007\t1.0\t0.0\tk__A; p__B\n"
    table = read_table(write(text))
    assert (table.samples, as_dict(table)) == (["101", "102"], {"007": [1, 0]})
    assert table.lineages == ["k__A; p__B"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#SampleID\tx\nsk__A\t9\nsk__A;k__;p__B\t2\n\n", {"sk__A": [9], "sk__A;k__;p__B": [2]}),
        ("#SampleID\tx\nRoot\t9\n", {"Root": [9]}),
        ("# OTU ID\tSSU\ttaxonomy\ttaxid\n1\t8.0\tsk__A\t2\n5\t1.0\tsk__A\t2\n", {"sk__A": [9]}),
        (
            "# Count Superkingdom\n1\tsk__A\n2\tsk__A\tk__\tp__B\n",
            {"sk__A": [1], "sk__A;k__;p__B": [2]},
        ),
        ("IPR\tdescription\tx\nIPR000001\told\t1\nIPR000001\tnew\t2\n", {"IPR000001": [3]}),
        ("ERR1\tIPR\tdescription\tERR2\n1\tIPR000001\tKringle\t2\n", {"IPR000001": [1, 2]}),
        ("IPR\tdescription\tSRS1_G\tSRS1_G\nIPR000001\tKringle\t1\t2\n", {"IPR000001": [3]}),
        ('"IPR000001","a "b", c","4"\n', {"IPR000001": [4]}),
        ('"4","IPR000001","a, 7"\n', {"IPR000001": [4]}),
        ('interpro_accession\tdescription\tcount\nIPR000001\t"a" b\t4\n', {"IPR000001": [4]}),
    ],
)
def test_mgnify_layouts(write, text, expected):
    assert as_dict(read_table(write(text))) == expected


def test_a_summary_of_cumulative_counts_is_refused(write):
    with pytest.raises(InputError, match="mothur taxonomy summary"):
        read_table(
            write("taxlevel\trankID\ttaxon\tdaughterlevels\ttotal\tA\n0\t0\tRoot\t1\t5\t5\n")
        )


def test_a_folder_is_one_table(write):
    write(KRAKEN, "reports/b.kreport")
    write("100.0\t7\t7\tU\t0\tunclassified\n", "reports/c.kreport")
    write("100.0\t7\t0\tR\t1\troot\n100.0\t7\t7\tR2\t2\t  Archaea\n", "reports/a.kreport")
    write("sample,ph\n", "reports/metadata.csv")
    table = read_table(write("", "reports/.DS_Store").parent)
    assert table.samples == ["a", "b", "c"]
    assert as_dict(table)["d__Archaea"] == [7, 0, 0]
    assert table.counts.sum(axis=1).tolist() == [[7], [100], [0]]
    assert table.lineages == table.features


def test_files_name_the_samples_when_their_headers_do_not(write):
    write("organism,percent\nu,60\nv,40\n", "profiles/a.csv")
    table = read_table(write("organism,percent\nv,30\nw,20\n", "profiles/b.csv").parent)
    assert (table.samples, as_dict(table)) == (
        ["a", "b"],
        {"u": [60, 0], "v": [40, 30], "w": [0, 20]},
    )


def test_a_metaphlan_sample_with_nothing_classified(write):
    write(METAPHLAN[: METAPHLAN.index("k__")], "profiles/a.txt")
    table = read_table(write(METAPHLAN, "profiles/b.txt").parent)
    assert table.counts.sum(axis=1).round().tolist() == [[0], [90]]


@pytest.mark.parametrize(("text", "message"), [(KRAKEN, "both hold"), (METAPHLAN, "mixes formats")])
def test_a_folder_that_is_not_one_table(write, text, message):
    write(KRAKEN, "reports/a.kreport")
    with pytest.raises(InputError, match=message):
        read_table(write(text, "reports/a.txt").parent)
