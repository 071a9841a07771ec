"""Where a run's steps are computed: in the run's own process, or in a second one."""
