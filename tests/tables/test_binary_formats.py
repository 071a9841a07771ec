import gzip
import json
import pickle
import zipfile

import biom
import h5py
import numpy as np
import polars as pl
import pytest

from mb_assets import InputError, read_table
from mb_assets.tables import limits

COUNTS = np.array([[1, 0, 2.5], [0, 1.234567891234e-8, 3]])
SAMPLES, FEATURES = ["001", "é"], ["f1", "f2", "f3"]
TAXONOMY = [["k__Bacteria", "p__Firmicutes"], ["k__Archaea"], ["Unassigned"]]


def assert_is_the_table(table):
    assert (table.samples, table.features) == (SAMPLES, FEATURES)
    np.testing.assert_array_equal(table.counts.toarray(), COUNTS)


@pytest.fixture
def hdf5(tmp_path):
    """The bytes of a file that biom-format wrote."""
    table = biom.Table(COUNTS.T, FEATURES, SAMPLES, [{"taxonomy": t} for t in TAXONOMY])
    with h5py.File(tmp_path / "source.biom", "w") as store:
        table.to_hdf5(store, "tests")
    return (tmp_path / "source.biom").read_bytes()


def biom_json(**changes):
    table = biom.Table(COUNTS.T, FEATURES, SAMPLES, [{"taxonomy": t} for t in TAXONOMY])
    entries = [[f, s, COUNTS[s, f]] for s, f in np.argwhere(COUNTS).tolist()]
    return json.dumps(json.loads(table.to_json("tests")) | {"data": entries} | changes, indent=1)


def artifact(path, payload):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("uuid/VERSION", "QIIME 2")
        archive.writestr("uuid/provenance/action/metadata.tsv", "id\n")
        for name, content in payload.items():
            archive.writestr(f"uuid/data/{name}", content)
    return path


def test_biom_under_any_name(write, hdf5):
    dense = biom_json(matrix_type="dense", data=COUNTS.T.tolist())
    for content in (hdf5, gzip.compress(hdf5), biom_json(), dense):
        table = read_table(write(content, "wrong.tsv"))
        assert_is_the_table(table)
        assert table.lineages == ["k__Bacteria;p__Firmicutes", "k__Archaea", "Unassigned"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": [[0, 1, -2]]}, "sample 'é', feature 'f1': -2 is negative"),
        ({"data": [[9, 0, 1]]}, "damaged"),
        ({"data": [[0, 0, "x"]]}, "not all numbers"),
        ({"data": [[0, 0], [1, 1]]}, "damaged"),
        ({"columns": [{"id": "a"}, {"id": "a"}]}, "duplicate ids: 'a'"),
        ({"rows": [{}]}, "not a whole BIOM table"),
    ],
)
def test_faulty_biom(write, changes, message):
    with pytest.raises(InputError, match=message):
        read_table(write(biom_json(**changes)))


def test_hdf5_with_an_index_out_of_range(write, hdf5):
    path = write(hdf5)
    with h5py.File(path, "r+") as store:
        store["sample/matrix/indices"][0] = 10**6
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_qiime_artifacts(tmp_path, hdf5):
    taxonomy = "Feature ID\tTaxon\tConfidence\nf2\td__Archaea\t0.9\n"
    table = read_table(
        artifact(tmp_path / "table.qza", {"feature-table.biom": hdf5}),
        taxonomy=artifact(tmp_path / "taxonomy.qza", {"taxonomy.tsv": taxonomy}),
    )
    assert_is_the_table(table)
    assert table.lineages == ["", "d__Archaea", ""]
    with pytest.raises(InputError, match=r"holds 'tree\.nwk'"):
        read_table(artifact(tmp_path / "tree.qza", {"tree.nwk": "();"}))


def test_a_workbook_keeps_every_digit_and_passes_over_other_sheets(workbook):
    rows = [["sample", *FEATURES], *([s, *c] for s, c in zip(SAMPLES, COUNTS, strict=True))]
    sheets = {
        "Cover": [["Survey", "A"], ["Year", 2024]],
        "Sheet2": [["Title"], [], *rows],
        "Notes": [["a"], ["b"]],
    }
    table = read_table(workbook(sheets, corner=(2, 1)))
    assert_is_the_table(table)
    assert "'Sheet2'" in table.notes[0]


def test_a_fault_in_a_workbook_names_its_row(workbook):
    with pytest.raises(InputError, match="sheet 'Sheet1', row 5, column 'a'"):
        read_table(workbook({"Sheet1": [["sample", "a"], [1, 1], [2, -1]]}, corner=(2, 0)))


def test_parquet_with_a_pandas_index(tmp_path):
    frame = pl.DataFrame(
        dict(zip(FEATURES, COUNTS.T, strict=True)) | {"__index_level_0__": SAMPLES}
    )
    layout = json.dumps({"index_columns": ["__index_level_0__"]})
    frame.write_parquet(tmp_path / "t.parquet", metadata={"pandas": layout})
    assert_is_the_table(read_table(tmp_path / "t.parquet", samples_in="rows"))


def test_files_cut_short(write, workbook, hdf5, tmp_path):
    pl.DataFrame({"sample": ["a"], "f": [1]}).write_parquet(tmp_path / "t.parquet")
    for content in (
        hdf5,
        biom_json().encode(),
        gzip.compress(b"sample,a\nx,1\n"),
        workbook({"Sheet1": [["sample", "a"], ["x", 1]]}).read_bytes(),
        (tmp_path / "t.parquet").read_bytes(),
    ):
        with pytest.raises(InputError, match="cut short"):
            read_table(write(content[:-20]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps([1]), "pickle"),
        (gzip.compress(b"X\n\0\0\0\3"), "damaged or cut short"),
        (bytes(range(256)), "neither readable text"),
    ],
    # The bytes cannot name the tests, since gzip writes the time into them.
    ids=["pickle", "gzip", "every byte"],
)
def test_other_files_are_named_for_what_they_are(write, content, message):
    with pytest.raises(InputError, match=message):
        read_table(write(content))


def test_a_missing_file_is_named_as_given():
    with pytest.raises(InputError, match=r"^\./no/such\.csv does not exist"):
        read_table("./no/such.csv")


@pytest.mark.parametrize("limit", ["TEXT", "IDS", "ENTRIES", "TEXT_CELLS"])
def test_limits_hold_after_decompression(write, monkeypatch, limit):
    text = "sample,a\n" + "x,1\n" * 5000
    monkeypatch.setattr(getattr(limits, limit), "most", 1000)
    with pytest.raises(InputError, match="past the limit of 1,000"):
        read_table(write(gzip.compress(text.encode())))


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(workbook):
    rows = [["sample", "a"], ["x", 1], *[[]] * 100_000, [None] * 16_000 + ["stray"]]
    with pytest.raises(InputError, match="cells in a sheet"):
        read_table(workbook({"Sheet1": rows}))
