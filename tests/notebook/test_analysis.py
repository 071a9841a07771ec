"""One analysis, from the manual's page, beside the same through the command."""

import io
import os
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import Mock

import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal

from mb_assets import InputError, analyse
from mb_assets.engine.publishing import published_results
from mb_assets.registry import open_project
from tests.conftest import Command
from tests.docs.test_commands import blocks
from tests.notebook.conftest import HOSTILE, PAGE, soils

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def command(folder, tmp_path_factory):
    mb = Command(tmp_path_factory.mktemp("command") / "workspace")
    files = folder / "counts.csv", "--metadata", folder / "metadata.csv"
    mb("add", "analysis", *files, "--target", "ph", "--unit", "site", "--covariate", "season")
    mb("run", "--asset", "consensus_groups", "--asset", "group_effects")
    return mb


def test_the_tables_are_those_of_the_command(result, command):
    stored = published_results(open_project(command.home))["analysis"].values()
    files = [file for each in stored for file in each.folder.glob("*.parquet")]
    assert len(files) > 20
    for file in files:
        # The rivals, which the command was spared, add their rows to some tables.
        expected = pd.read_parquet(file)
        own = result.tables[file.stem].head(len(expected) or None)
        assert own.to_csv(index=False) == expected.to_csv(index=False), file.stem
    assert {"random_forest", "scifi"} < set(result.scores["method"])
    assert result.is_finding
    assert HOSTILE in result.members["feature"].tolist()
    assert result.scores.set_index("method")["r2"]["scifi"] > 0.9
    assert result.effects["group_id"].nunique() == result.members["group_id"].nunique()


def test_workers_give_the_same_tables(result):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        watched = Mock(wraps=pool)
        shared = analyse(*soils(), target="ph", unit="site", covariates="season", executor=watched)
    assert watched.map.called
    assert list(shared.tables) == list(result.tables)
    for name, table in result.tables.items():
        assert_frame_equal(shared.tables[name], table, check_exact=True, obj=name)


def test_predictions_and_their_guards_are_those_of_the_command(result, command, folder):
    table, sheet = folder / "new-counts.csv", folder / "new-metadata.csv"
    printed = command("predict", "analysis", table, "--metadata", sheet).out
    expected = pd.read_csv(io.StringIO(printed), sep="\t")
    assert expected["ph"].isna().tolist() == [False, False, True, True]
    counts, covariates = (pd.read_csv(file, index_col=0) for file in (table, sheet))
    kept = pickle.loads(pickle.dumps(result))
    for given in ((table, sheet), (counts.T, covariates[::-1]), (counts.join(covariates),)):
        assert_frame_equal(kept.predict(*given), expected, check_dtype=False)
    with pytest.raises(InputError, match=r"covariates 'season'\. Give them with `metadata`"):
        result.predict(counts)
    with pytest.raises(InputError, match=r"^`table`: It shares no feature.* its `taxonomy`"):
        result.predict(counts.add_prefix("other "), covariates)


def test_the_rest_of_the_page_runs(session, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    for program in blocks(PAGE, "python")[1:]:
        exec(program, session)
    assert isinstance(figure := session["figure"], Figure)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert session["fitted"] == pytest.approx(soils()[1]["ph"], abs=1)

    figures = session["result"].figures
    page = (tmp_path / "copy" / "report.html").read_text(encoding="utf-8")
    assert list(figures) == re.findall('<figure id="(.*?)"', page)
    assert set(figures) == {file.stem for file in tmp_path.glob("copy/figures/*.svg")}
    assert not re.findall(r"mb (?:run|add)| --[a-z]+ |\.toml", page.partition("</style>")[2])
    assert all(figure.axes for figure in figures.values())
    figures["members"].savefig(pdf := io.BytesIO(), format="pdf")
    assert b"FontFile2" in pdf.getvalue()
    with pytest.raises(KeyError, match="Did you mean 'members'"):
        figures["member"]


def test_the_summary_shows_names_as_text(result):
    summary = result._repr_html_()
    assert "&lt;img src=x" in summary
    assert "<img src=x" not in summary
    assert "Modelled: 30 samples" in summary
    assert HOSTILE in repr(result)


def test_r_gets_the_same_result(result, folder, tmp_path):
    """The R of .ci/run has reticulate, and it comes last on the PATH."""
    programs = filter(None, (shutil.which("Rscript", path=path) for path in os.get_exec_path()))
    check = 'quit(status = system.file(package = "reticulate") == "")'
    able = (rscript for rscript in programs if not subprocess.call([rscript, "-e", check]))
    if not (rscript := next(able, None)):
        pytest.skip("needs Rscript on the PATH, with the package reticulate")
    (program,) = blocks(PAGE, "r")
    assert len(program.splitlines()) <= 10
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / ".venv").symlink_to(sys.prefix)
    (copy / "page.R").write_text(f'{program}write.csv(result$members, "members.csv")')
    ran = subprocess.run([rscript, "page.R"], cwd=copy, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert f"{result.scores.set_index('method')['r2']['scifi']:.7f}"[:-1] in ran.stdout
    columns = ["feature", "group_id", "support", "core"]
    written = pd.read_csv(copy / "members.csv")
    assert_frame_equal(written[columns], result.members[columns], check_dtype=False)
