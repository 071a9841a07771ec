import re

import numpy as np
import polars as pl
import pytest

from mb_assets import InputError
from mb_assets.tables.metadata import read_metadata
from mb_assets.tables.sheet import read_sheet

CLEAN = "sample,Soil pH,site\n001,7.5,north\n1e5,NA,none\nNA,6.125,\n"


def assert_is_the_metadata(metadata):
    assert metadata.samples == ["001", "1e5", "NA"]
    assert metadata.column("soil_ph") == "Soil pH"
    np.testing.assert_array_equal(metadata.numbers("SOIL PH"), [7.5, np.nan, 6.125])
    assert metadata.text("site") == ["north", "none", None]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "\ufeffField data,,\nOperator,Lab 2,\n,,\n" + CLEAN + ",,\n\n",
        CLEAN.replace(",", " , "),
        CLEAN.replace("sample", "#SampleID").replace("\n", "\n#q2:types,numeric,categorical\n", 1),
        CLEAN.replace(",NA,", ",not collected,").replace(",\n", ",#N/A\n"),
        CLEAN.replace("sample", ""),
        CLEAN.replace("6.125,", "6.125") + ",6.5,mean\n",
        "site,Soil pH,Sample ID\nnorth,7.5,001\nnone,,1e5\n,6.125,NA\n",
    ],
)
def test_untidy_metadata_reads_like_clean_metadata(write, text):
    assert_is_the_metadata(read_metadata(write(text)))


def test_workbook_and_parquet(workbook, tmp_path):
    names = ["sample", "Soil pH", "site"]
    rows = [["001", 7.5, "north"], ["1e5", None, "none"], ["NA", 6.125, None]]
    book = workbook({"OTUs": [["OTU", "001"], ["a", 1]], "Metadata": [names, *rows]})
    assert_is_the_metadata(read_metadata(book))
    pl.DataFrame(rows, names, orient="row").write_parquet(tmp_path / "m.parquet")
    assert_is_the_metadata(read_metadata(tmp_path / "m.parquet"))


def test_ids_are_found_by_overlap_but_not_among_measurements(write):
    path = write("sample,run,block\na,ERR1,1\nb,ERR2,1\nc,ERR3,2\n")
    assert read_metadata(path, sample_ids=["ERR2"]).id_column == "run"
    assert read_metadata(path, sample_ids=["1", "2"]).id_column == "sample"
    assert read_metadata(path, sample_ids=["ERR2"], id_column="SAMPLE").samples == ["a", "b", "c"]


def test_row_numbers_do_not_outbid_numbered_samples(write):
    path = write("id,sample\n1,2\n2,1\n3,9\n")
    assert read_metadata(path, sample_ids=["1", "2", "3"]).samples == ["2", "1", "9"]


def test_a_hash_sign_is_not_always_a_comment(write):
    path = write("colour,sample\n#ff0000,a\n#N/A,b\n#left out,c\n")
    assert read_metadata(path).samples == ["a", "b"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1|2|NA", True),
        ("7.1|<0.1|<0.1", True),
        ("7.1|6.2|7.l", True),
        ("healthy|ill|2", False),
        ("<5|>5|<5", False),
        ("16S|18S|16S", False),
        ("2024-01-05|2024-02-05|NA", False),
        ("|".join(f"{n} mg" for n in range(12)), True),
        ("|".join([*map(str, range(12)), *["n.d."] * 20]), True),
    ],
)
def test_numbers_with_stray_text_are_not_classes(write, cells, expected):
    rows = "".join(f"s{i},{cell}\n" for i, cell in enumerate(cells.split("|")))
    assert read_sheet(write(f"id,y\n{rows}")).holds_numbers("y") is expected


def test_other_columns_show_the_decimal_mark(write):
    assert read_sheet(write("a\tb\n1,250\t0,5\n")).numbers("a").tolist() == [1.25]


def test_a_sheet_needs_no_ids_and_keeps_line_breaks_in_cells(write):
    sheet = read_sheet(write('study,note,day\nA,"two\nlines",1\nA,,2\n'))
    assert sheet.text("note") == ["two\nlines", None]
    assert ("Day" in sheet, "hour" in sheet, len(sheet)) == (True, False, 2)
    assert sheet.rows([1]).place(0, "day").endswith("line 4, column 'day'")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,ph\na,7\n\nb,<0.1\n", "line 4, column 'ph': '<0.1' is not a number"),
        (
            "id,ph\na,7\na,6\n",
            "line 3, column 'id': the id 'a' is a duplicate of the one on line 2",
        ),
        ("id,pH2\na,7\n", "no column 'ph'. Did you mean 'pH2'?"),
        ("id,PH,Ph\na,7,6\n", "2 columns called 'PH', 'Ph'"),
        ("id,ph\na,7,5\nb,6,5\n", "line 2 has 3 cells, but the header has 2"),
        ("id,ph,site\na,7,x\nb,6", "line 3 has 2 cells"),
        ('id,ph,site\na,7,"x\nb,6,y\n', "Close or remove its quote"),
        ("id\tph\na\t7,5\nb\t6.125\n", "'6.125' could be a fraction or 6125"),
    ],
)
def test_faults_name_the_file_and_the_place(write, text, message):
    path = write(text)
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        read_metadata(path).numbers("ph")
    assert str(raised.value).startswith(str(path))
