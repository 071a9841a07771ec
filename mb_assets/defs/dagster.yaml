telemetry:
  enabled: false

# Each run uses every core, so more of them at once would only compete for memory.
concurrency:
  runs:
    max_concurrent_runs: 2

# Steps log through Dagster. Capturing their output as well would take over `mb run`'s terminal.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

nux:
  enabled: false
