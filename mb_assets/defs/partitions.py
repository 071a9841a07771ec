"""One partition for each dataset, kept in step with the files under datasets/."""

import dagster as dg

from mb_assets.pipeline.dataset_files import partition_names
from mb_assets.workspace import Workspace

DATASET_PARTITIONS = "dataset"

datasets = dg.DynamicPartitionsDefinition(name=DATASET_PARTITIONS)


def register_datasets(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    wanted = partition_names(workspace)
    instance.add_dynamic_partitions(DATASET_PARTITIONS, wanted)
    for name in set(instance.get_dynamic_partitions(DATASET_PARTITIONS)).difference(wanted):
        instance.delete_dynamic_partition(DATASET_PARTITIONS, name)
