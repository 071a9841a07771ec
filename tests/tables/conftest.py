import pytest
import xlsxwriter


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, and return the path."""

    def write(content, name="table.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    """Write sheets of rows, with the top left cell at `corner`, and return the path."""

    def workbook(sheets, corner=(0, 0)):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for line, row in enumerate(rows, corner[0]):
                    sheet.write_row(line, corner[1], row)
        return path

    return workbook
