"""`mb run` and `mb demo`. The runner starts first, so that its imports run beside those here."""

from argparse import Namespace

from mb_assets.engine.dask.executor import default_cluster
from mb_assets.runner.choice import open_runner
from mb_assets.terminal import warn


def demo(options: Namespace) -> None:
    with open_runner(default_cluster(), warn, at_once=True) as runner:
        from mb_assets.cli.updating import update_starters

        update_starters(runner)


def run(options: Namespace) -> None:
    cluster = default_cluster() if options.dask is None else options.dask
    with open_runner(cluster, warn, at_once=True) as runner:
        from mb_assets.cli.updating import update_named

        update_named(runner, options)
