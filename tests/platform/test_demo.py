from mb_assets.cli import updating


def test_the_demo_prints_each_result_and_what_to_try_next(mb, monkeypatch):
    names = ["simulated-linear", "simulated-regimes"]
    for name in names:
        mb.configure(name, "source", samples=150)
        mb.configure(name, "scifi", n_steps=60, n_members=5, n_groups=1)
    monkeypatch.setattr(updating, "_starters", lambda _: names)
    printed = mb("demo").out
    assert printed.count("Held-out R²") == len(names)
    assert "Try next" in printed
    assert mb.rows("SELECT DISTINCT dataset, stale FROM partitions ORDER BY 1") == [
        (name, False) for name in names
    ]
