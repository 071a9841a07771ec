"""What each asset computes, when it is stale and how it is published, free of Dagster."""
