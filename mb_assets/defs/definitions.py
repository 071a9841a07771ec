"""The code location that `mb ui` and `dagster dev` load."""

import dagster as dg

from mb_assets.defs.assets import ASSETS
from mb_assets.defs.resources import Listener, Platform
from mb_assets.defs.sensors import workspace_sensor
from mb_assets.pipeline.registry import STEPS

update_dataset = dg.define_asset_job(
    "update_dataset",
    selection=[dg.AssetKey(step.name) for step in STEPS if not step.on_request],
    description="Brings one dataset up to date. Results that are not stale are reused.",
)

defs = dg.Definitions(
    assets=ASSETS,
    jobs=[update_dataset],
    sensors=[workspace_sensor],
    resources={"platform": Platform(), "listener": Listener()},
    # A process for each step would spend longer on imports than most steps take.
    executor=dg.in_process_executor,
)
