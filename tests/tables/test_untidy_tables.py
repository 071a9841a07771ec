"""A table as people save it reads like the clean one; a faulty one names the place."""

import bz2
import gzip
import lzma
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mb_assets import InputError, read_table

CLEAN = "sample,a,b,c\n001,1.5,0,1200\n1e5,0,0.25,3\nNA,4,0,0\nSão,0,7,1\n"
SAMPLES = ["001", "1e5", "NA", "São"]
COUNTS = [[1.5, 0, 1200], [0, 0.25, 3], [4, 0, 0], [0, 7, 1]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")

UNTIDY = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces between cells": CLEAN.replace(",", "  "),
    "semicolons and decimal commas": SEMICOLONS,
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200,0"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Windows code page": CLEAN.encode("cp1252"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "title": "Soil survey, spring\n\n" + CLEAN,
    "padded title": "Soil survey,,,\nExported,2024,,\n,,,\n" + CLEAN,
    "comments": "# made by a, b, c, d\n" + CLEAN + "# end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "empty columns": re.sub(r"(?m)^(.+)$", r",\1,", CLEAN),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "quotes": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "letter case": CLEAN.replace("sample", "Sample ID"),
    "QIIME types": CLEAN.replace("\n", "\n#q2:types,numeric,numeric,numeric\n", 1),
    "total": CLEAN + "Total,5.5,7.25,1204\n",
    "sample of NaN": CLEAN + "blank,NaN,NaN,NaN\n",
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_untidy_text_reads_like_clean_text(write, form):
    table = read_table(write(UNTIDY[form]))
    assert (table.samples, table.features) == (SAMPLES, ["a", "b", "c"])
    assert table.counts.toarray().tolist() == COUNTS
    assert table.counts.has_canonical_format
    assert table.counts.data.all()


@pytest.mark.parametrize(
    "text",
    [
        '"","OTU1","OTU2"\n"x",1,0\n"y",2,3\n',
        '"OTU1" "OTU2"\n"x" 1 0\n"y" 2 3\n',
        "x\ty\nOTU1\t1\t2\nOTU2\t0\t3\n",
        '"","sample","OTU1","OTU2"\n"1","x",1,0\n"2","y",2,3\n',
        '"sample" "OTU1" "OTU2"\n"1" "x" 1 0\n"2" "y" 2 3\n',
        ",plot,OTU1,OTU2\n0,x,1,0\n1,y,2,3\n",
        "OTU1,OTU2,sample\n1,0,x\n2,3,y\n",
        "sample,sample_id,OTU1,OTU2\nx,17,1,0\ny,18,2,3\n",
        "treatment,sample,OTU1,OTU2\nwet,x,1,0\nwet,y,2,3\n",
        "OTU,x,y\nOTU1,1.0,2.0\nOTU2,0.0,3.0\n",
        '"","OTU","Sample","Abundance","ph"\n"1","OTU1","x",1,7\n"2","OTU1","y",2,6\n'
        '"3","OTU2","y",3,6\n',
    ],
)
def test_exports_from_r_and_pandas(write, text):
    table = read_table(write(text))
    assert (table.samples, table.features) == (["x", "y"], ["OTU1", "OTU2"])
    assert table.counts.toarray().tolist() == [[1, 0], [2, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("sample,a,b\n", "a header but no rows"),
        ("sample,a,b\nx,1,2\n\nx,3,4\n", "lines 2 and 4: duplicate id 'x'"),
        ("sample,a,a\nx,1,2\ny,3,4\n", "columns 2 and 3: duplicate id 'a'"),
        ("sample,a,b\nx,1,2\ny,3,-4\n", "line 3, column 'b': -4 is negative"),
        ("sample,a,b\nx,1,2\ny,3O,4\n", "line 3, column 'a': '3O' is not a number"),
        ("sample,a,b\nx,1,2\ny,inf,4\n", "'inf' is not a number"),
        ("sample,a,b\nx,1,2%\ny,3,4%\n", "line 2, column 'b': '2%' is not a number"),
        ("sample,a,b\nx,0,2\ny,NA,4\n", "line 3, column 'a': the value is missing"),
        ("sample,a,b\nx,1,2\ny,3", "line 3 has 2 cells, but the header has 3"),
        ("sample,a,b\nx,1,2\ny,3,5,0\nz,1,1\n", "line 3 has 4 cells, but the header has 3"),
        ("sample,a\nx,1,5\ny,3,5\n", "line 2 has 3 cells, but the header has 2"),
        ("sample,a,b\nx,1,2\n,3,4\n", "line 3 has values but no id"),
        ("sample,a,,c\nx,1,2,3\ny,3,4,5\n", "column 3 has values but no name"),
        ("OTU1,5,3\nOTU2,1,2\n", "has no header"),
        ("OTU1,OTU2\n5,3\n1,2\n", "no column holds ids"),
        ("sample,site\nx,north\ny,south\n", "no column of abundances"),
        ("sample\ta\tb\nx\t17\t1,234\ny\t0\t5\n", "'1,234' could be a fraction or 1234"),
        ("sample,a,b\nx,17,1.500\ny,0,5\n", "'1.500' could be a fraction or 1500"),
        ("sample,a,b\nx,1,2\ny,NA,4\n", "line 3, column 'a': the value is missing"),
        ("Bacteroides\t12\nPrevotella\t3\n", "has no header"),
        ("5,3,x\n1,2,y\n", "has no header"),
        ("sample;a;b\nx;17;1.234\ny;0;5\n", "'1.234' could be a fraction or 1234"),
    ],
)
def test_faults_name_the_file_and_the_place(write, text, message):
    path = write(text)
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        read_table(path)
    assert str(raised.value).startswith(str(path))


def test_gaps_are_zeros_in_a_table_that_writes_none(write):
    table = read_table(write("OTU,x,y\nOTU1,1.0,\nOTU2,NA,3.0\n"))
    assert table.counts.toarray().tolist() == [[1, 0], [0, 3]]
    assert "2 empty or NA cells as 0" in table.notes[1]


@pytest.mark.parametrize("name", ["\u22123", "5 °C", "é", "样本", "a\u2013b", "µ"])
def test_utf8_is_never_taken_for_a_code_page(write, name):
    assert read_table(write(f"sample,a\n{name},1\n")).samples == [name]


def test_evidence_far_down_settles_the_thousands(write):
    rows = "".join(f"s{i}\t1,234\n" for i in range(100_000))
    table = read_table(write(f"sample\ta\n{rows}last\t1,234,567\n"))
    assert table.counts.sum() == 1234 * 100_000 + 1_234_567


def test_lines_are_counted_across_blocks(write):
    rows = "".join(f"s{i}\t0\t0\t1\n\n" for i in range(100_000))
    with pytest.raises(InputError, match="line 200002, column 'b'"):
        read_table(write(f"sample\ta\tb\tc\n{rows}last\t0\t-1\t0\n"))


_VALUES = st.one_of(st.just(0.0), st.just(0.0), st.integers(0, 10**6), st.floats(1e-300, 1e300))


@given(
    counts=arrays(float, st.tuples(st.integers(1, 6), st.integers(1, 20)), elements=_VALUES),
    ids=st.lists(st.text('01e.,;" xé', min_size=1).map("s{}_".format), min_size=6, unique=True),
    form=st.sampled_from([(",", "."), ("\t", "."), (";", ",")]),
    transposed=st.booleans(),
)
def test_what_pandas_writes_reads_back_exactly(tmp_path_factory, counts, ids, form, transposed):
    frame = pd.DataFrame(counts, ids[: len(counts)], [f"ASV{i}" for i in range(counts.shape[1])])
    path = tmp_path_factory.getbasetemp() / "pandas.csv"
    (frame.T if transposed else frame).to_csv(path, sep=form[0], decimal=form[1])
    table = read_table(path)
    assert (table.samples, table.features) == (list(frame.index), list(frame.columns))
    np.testing.assert_array_equal(table.counts.toarray(), counts)
