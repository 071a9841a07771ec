import json

import pytest

from mb_assets.warehouse.store import Store
from mb_assets.workspace import write_atomically


def test_an_example_is_launched_once_followed_and_stopped(browser):
    assert "There are none yet" in browser.get("/").text
    for _ in range(2):
        page = browser.send("POST", "/datasets/simulated-linear/run")
    assert browser.runs.launched == [("function", "simulated-linear")]
    assert "steps done" in page.text
    browser.runs.set("simulated-linear", "running", "raw_tables: 2 of 5 done after 0:00:05.")
    assert "Abundances and metadata 2 of 5 done" in browser.get(page.path).text
    assert "Follow the run" in browser.get("/").text
    assert "Stopped Run again" in browser.send("POST", "/datasets/simulated-linear/stop").text


def test_each_dataset_shows_why_it_has_no_report(browser, study, mb):
    study.add(mb)
    assert "Not run yet" in browser.get("/").text
    browser.runs.set("study", "failed", "The run's process was killed.")
    assert "Failed The run's process was killed." in browser.get("/datasets/study/run").text
    Store(browser.project).set_failure("feature_table", "study", "Too few. Lower --n-groups.")
    assert "Failed Too few. Lower “Number of groups”." in browser.get("/").text
    browser.runs.runs.clear()
    mb.configure("study", "scifi", n_groups=99)
    assert "Faulty settings" in browser.get("/").text


@pytest.mark.parametrize("path", ["/datasets/simulated-linear", "/datasets/soil/figure.png"])
def test_a_datasets_page_and_figure_read_no_other_datasets_records(browser, monkeypatch, path):
    published = {name: {"raw_tables": "a-folder"} for name in ("simulated-linear", "soil", "sea")}
    write_atomically(browser.project.store / "published.json", json.dumps(published))
    read = []
    monkeypatch.setattr(Store, "load", lambda _, asset, partition, name: read.append(partition))
    browser.get(path)
    assert set(read) == {path.split("/")[2]}


@pytest.mark.parametrize("path", ["/reports", "/reports/"])
def test_the_reports_are_listed_on_the_home_page(browser, path):
    assert browser.get(path).path == "/"


@pytest.mark.parametrize("path", ["/datasets/absent", "/reports/absent.html", "/add/absent"])
def test_a_missing_page_leads_back(browser, path):
    page = browser.get(path)
    assert page.response.status_code == 404
    assert "Back to your datasets" in page.text


@pytest.mark.parametrize("path", ["/runs/an-id", "/reports/mine.html"])
def test_dagster_and_the_reports_link_home(browser, path):
    browser.project.report("mine").write_text(f"<body>{'long ' * 50_000}</body>")
    page = browser.get(path)
    assert [own["href"] for tag, own in page.tags if tag == "a"] == ["/"]
    assert int(page.response.headers["Content-Length"]) == len(page.response.content)
