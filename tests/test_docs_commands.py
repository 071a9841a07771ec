"""The README's walk-through and the manual's queries, run as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl

from tests.conftest import Command

ROOT = Path(__file__).parents[1]


def code_blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_lauber_soils_go_from_files_to_queries(shared_data, tmp_path):
    for file in (shared_data / "formats" / "lauber88").iterdir():
        (tmp_path / file.name).symlink_to(file)
    (commands,) = (block for block in code_blocks("README.md", "sh") if "mb add soils" in block)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    del environment["MB_HOME"]
    shell = subprocess.run(
        ["sh", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert shell.returncode == 0, shell.stderr
    assert "depth below 100: 103.BB1" in shell.stdout
    assert "group_id,feature,support\n" in shell.stdout
    assert float(re.search(r"^scifi,(.*)$", shell.stdout, re.MULTILINE)[1]) > 0.6

    predictions = pl.read_csv(tmp_path / "predictions.tsv", separator="\t")
    assert predictions.height == 89
    assert predictions["ph"].is_between(3, 10).all()
    (queries,) = code_blocks("docs/workspace.md", "sql")
    for query in queries.split("\n\n"):
        assert Command(tmp_path / "mb-workspace").rows(query)
