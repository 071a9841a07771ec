import dagster as dg

from mb_assets.defs.event_log import KeptOpenEventLog
from mb_assets.defs.instance import open_instance
from mb_assets.defs.progress import QUIET
from mb_assets.registry import open_project


def materialise(instance, name):
    dg.materialize([dg.asset(name=name)(lambda: None)], QUIET, instance)


def names(instance):
    return {key.to_user_string() for key in instance.all_asset_keys()}


def test_it_shares_the_files_with_dagsters_own_log_and_leaves_none_open(tmp_path):
    project = open_project(tmp_path)
    with open_instance(project, for_one_run=True) as ours, open_instance(project) as theirs:
        assert isinstance(ours.event_log_storage, KeptOpenEventLog)
        for name, writer, reader in [("a", ours, theirs), ("b", theirs, ours), ("c", ours, theirs)]:
            materialise(writer, name)
            assert name in names(reader)
        assert list(project.dagster_home.rglob("*-wal"))
    assert not list(project.dagster_home.rglob("*-wal"))


def test_a_storage_that_the_user_named_is_kept(tmp_path):
    project = open_project(tmp_path / "workspace")
    project.create()
    project.dagster_home.mkdir()
    (project.dagster_home / "dagster.yaml").write_text(
        f"telemetry: {{enabled: false}}\nstorage: {{sqlite: {{base_dir: {tmp_path / 'own'}}}}}"
    )
    with open_instance(project, for_one_run=True) as instance:
        materialise(instance, "a")
    with open_instance(project) as instance:
        assert names(instance) == {"a"}
    assert not (project.dagster_home / "history").exists()
