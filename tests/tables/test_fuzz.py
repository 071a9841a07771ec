"""Whatever is done to a file, the result is a sound table or an `InputError`."""

import csv
import io
from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mb_assets import InputError, _core, read_table
from mb_assets.tables.metadata import read_metadata
from mb_assets.tables.numbers import Kind, read_cells

FILES = [
    b'"",a,b,taxonomy\nOTU1,1,0.5,k__A\nOTU2,0,2,k__B\n',
    b"#mpa\nclade_name\tx\ty\nk__A\t100\t100\nk__A|p__B\t60\t100\n",
    b"label\tGroup\tnumOtus\tOtu1\n1\tx\t1\t5\n",
    b"50\t1\t1\tU\t0\tunclassified\n50\t1\t1\tD\t2\t  Bacteria\n",
    b"sample;OTU;count\nx;a;1,5\nx;b;2\n",
    b'{"rows":[{"id":"a"}],"columns":[{"id":"x"}],"data":[[0,0,1]]}',
]
PIECES = [b"", b"\n", b"\t", b",", b";", b'"', b" ", b"#", b"0", b"-", b"NA", b"\xe9", b"]", b"id"]
EDITS = st.tuples(st.integers(0, 70), st.sampled_from([0, 1, 3, 99]), st.sampled_from(PIECES))


@settings(max_examples=300)
@given(st.sampled_from(FILES), st.lists(EDITS, min_size=1, max_size=3))
def test_damaged_files(tmp_path_factory, content, edits):
    for start, length, piece in edits:
        content = content[:start] + piece + content[start + length :]
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    with suppress(InputError):
        table = read_table(path)
        assert table.counts.shape == (len(set(table.samples)), len(set(table.features)))
        assert (table.counts.data > 0).all()
    with suppress(InputError):
        samples = read_metadata(path).samples
        assert len(set(samples)) == len(samples)


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from(["0", "0", "0.0", "0.0", "10", "0.05", "", 'a"b', "c,d;e"]), max_size=30
    ),
    st.sets(st.integers(0, 30)),
    st.sampled_from(",;\t"),
)
def test_the_kernel_splits_lines_as_the_csv_module_does(cells, verbatim, delimiter):
    cells = ["id", *cells]
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(cells)
    read = _core.read_rows(line.getvalue(), ord(delimiter), list(verbatim), [])
    values, kinds = read_cells(cells)
    assert read["widths"].tolist() == [len(cells)]
    assert read["columns"].tolist() == np.flatnonzero(values).tolist()
    np.testing.assert_array_equal(read["values"], values[values != 0])
    assert {column: text.replace('""', '"') for _, column, text in read["texts"]} == {
        i: cell for i, cell in enumerate(cells) if i in verbatim or kinds[i] == Kind.TEXT
    }


def test_python_and_rust_number_the_kinds_alike():
    cells = ["1", "0.5", "0,5", "1.234.567", "1,234,567", "1.234", "1,234", "NA", "x"]
    assert read_cells(cells)[1].tolist() == list(Kind)
