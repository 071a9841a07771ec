"""`analyse`: `mb add` and `mb run` in one call, in a workspace that lasts only as long."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any, Literal

from mb_assets.engine.dataset_files import dataset_file
from mb_assets.engine.execution import Attempt, materialise
from mb_assets.engine.project import Project
from mb_assets.errors import InputError
from mb_assets.function.add import function_dataset
from mb_assets.function.dataset import FunctionDataset
from mb_assets.function.evidence.settings import EvidenceSettings
from mb_assets.function.evidence.steps import PERMUTATION_TEST
from mb_assets.function.kind import FUNCTION
from mb_assets.memory import exhaustion_explained
from mb_assets.notebook.analysis import Analysis
from mb_assets.notebook.arguments import (
    by_column,
    conditions_of,
    file_of,
    name_of,
    names_of,
    plain,
    table_and_sheets,
)
from mb_assets.notebook.packed import Packed, scratch_folder
from mb_assets.notebook.wording import errors_in_python, in_python
from mb_assets.terminal import warn
from mb_assets.warehouse.store import Result

Names = str | Iterable[str]


def analyse(
    table: Any,
    metadata: Any = None,
    *,
    target: Names,
    unit: str | None = None,
    covariates: Names | None = None,
    cohort: str | None = None,
    case: object = None,
    where: Names | Mapping[str, Any] | None = None,
    log_target: bool | None = None,
    series: bool | None = None,
    taxonomy: Any = None,
    rank: str | None = None,
    absolute: bool = False,
    min_depth: float | None = None,
    min_prevalence: float | None = None,
    exclude: Names | None = None,
    keep_organelles: bool = False,
    keep_logs: bool = False,
    n_groups: int | Literal["auto"] = "auto",
    scale: Literal["auto", "abundance", "level", "log", "presence"] | None = None,
    guilds: Any = None,
    pin_guilds: bool = False,
    genes: Any = None,
    permutations: int = 0,
    seed: int = 0,
    samples_in: Literal["rows", "columns"] | None = None,
    measure: str | None = None,
    object_name: str | None = None,
    assay: str | None = None,
    features: Names | None = None,
    id_column: str | None = None,
    missing: Any = None,
    types: Names | Mapping[str, str] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    true_extremes: Names | None = None,
    name: str = "analysis",
    device: str = "auto",
    executor: Executor | None = None,
    verbose: bool = False,
) -> Analysis:
    """Find the groups of features that predict a target, and score them on held-out samples.

    It runs the code of `mb add` and `mb run`, with their checks and defaults, and gives the same
    numbers. It needs no workspace, leaves no file behind and changes none of its arguments. See
    docs/notebooks.md.

    Parameters
    ----------
    table : path, Table, DataFrame or AnnData
        Counts, proportions or absolute abundances. A pandas or Polars frame is read as a file of
        the same cells would be, with its samples in rows or in columns.
    metadata : path or DataFrame, or a list of them, optional
        One row for each sample, matched to the table by the ids in its index or in any column.
        Leave it out if `table` holds the sample data, as AnnData and phyloseq objects do.
    target : str or list of str
        The columns to explain: numbers, or one column of classes. A name may be a pattern such as
        ``"met_*"`` or a range such as ``"acetate:valerate"``.
    unit : str, optional
        The column of the unit of replication, such as the site or the subject, whose samples are
        never split between training and test. By default such a column is looked for. ``"none"``
        states that the samples are independent.
    covariates : str or list of str, optional
        Columns of numbers, dates or text to use beside the groups, which must then add to them.
    cohort : str, optional
        The column of studies or batches. Each is held out in turn.
    case : optional
        The class of the cases. By default it is the one that is not named like a control.
    where : str, list of str or mapping, optional
        Conditions that a sample must all meet, such as ``"age>=18"`` or
        ``{"site": ["north", "south"]}``.
    log_target : bool, optional
        Whether to model the target's logarithm. By default a target with a heavy tail gets it.
    series : bool, optional
        Whether each pattern or range in `target` is one time series. By default its names and
        values decide.
    taxonomy : path, DataFrame, Series or mapping, optional
        Each feature's lineage, in one column or in a column for each rank.
    rank : str, optional
        Sum the features to this rank, such as ``"genus"``.
    absolute : bool
        Take the abundances as they are, and not as proportions of each sample.
    min_depth : float, optional
        Drop samples with a smaller total. For read counts the default is 100, or a fifth of the
        median if that is less.
    min_prevalence : float, optional
        The share of the training samples in which a member must occur. The default is 0.
    exclude : str or list of str, optional
        Features or taxa to remove, such as ``"Eukaryota"``.
    keep_organelles : bool
        Model the reads of chloroplasts and mitochondria too.
    keep_logs : bool
        Take a table of logarithms as it is, and do not undo them.
    n_groups : int or "auto"
        The number of groups. "auto" chooses it within the training samples.
    scale : {"auto", "abundance", "level", "log", "presence"}, optional
        What is summed over a group's members. By default it is chosen in the same way.
    guilds : path, DataFrame or mapping, optional
        Your own groups, to be scored, such as ``{"nitrifiers": ["Nitrospira", "Nitrosomonas"]}``.
    pin_guilds : bool
        Make the guilds the first groups, and search only for what they lack.
    genes : path or DataFrame, optional
        The copies of each gene in each feature.
    permutations : int
        The number of shuffles for a permutation test, each of which repeats the whole search.
        0 leaves the test out, and 99 is usual.
    seed : int
        Fixes the result.

    Other Parameters
    ----------------
    samples_in : {"rows", "columns"}, optional
        The table's layout, if its ids do not show it.
    measure, object_name, assay : str, optional
        The part of the table to take, as for `read_table`. An AnnData's layers are its assays.
    features : str or list of str, optional
        If one sheet is both table and metadata, its columns of abundances: names, patterns or
        ranges.
    id_column : str, optional
        The metadata's column of sample ids, if that is unclear.
    missing : value, list or mapping, optional
        Codes for a missing value, such as ``[-999, "ND"]``, or ``{"age": 99}`` for one column.
    types : mapping, optional
        Columns to read as a "number", a "category" or a "date", such as ``{"diet": "category"}``.
        A pandas categorical or an R factor is a category already.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates such as 03/04/21.
    true_extremes : str or list of str, optional
        Columns whose far-out values are true, and not typing errors or codes.
    name : str
        Heads the report, and fills the column `dataset` of every table.
    device : {"auto", "cpu", "cuda", "cuda:N"}
        Where the Gumbel-softmax search trains, if it runs.
    executor : Executor, optional
        Its workers share the fits, which otherwise use one core. The result is the same.
    verbose : bool
        Print how the data were read, and each step as it ends, on standard error.

    Returns
    -------
    Analysis
        With `members`, `scores`, `figures`, `predict` and `save_report`.

    Raises
    ------
    InputError
        If the data are faulty or ambiguous. The message names the argument that settles it.

    Examples
    --------
    ::

        result = analyse("table.qza", "metadata.tsv", target="ph", unit="site")
        result.members.query("core")
        result.save_report("report.html")
    """
    with scratch_folder() as root, errors_in_python(root / "datasets"), exhaustion_explained():
        project = Project(root, (FUNCTION,))
        dataset_file(project, name)  # It checks the name.
        project.create()
        if not (targets := names_of(target, "target")):
            raise InputError("target is empty. Name the column of metadata to explain.")
        if metadata is None and features is not None:
            metadata = table
        table, sheets = table_and_sheets(table, metadata, targets)
        options = Namespace(
            name=name,
            table=table,
            metadata=sheets,
            targets=targets,
            unit=name_of(unit, "unit"),
            covariates=names_of(covariates, "covariates"),
            cohort=name_of(cohort, "cohort"),
            case=name_of(case, "case"),
            where=conditions_of(where),
            log_target=log_target,
            series=series,
            taxonomy=file_of(taxonomy, "taxonomy", project.datasets),
            rank=rank,
            abundance="absolute" if absolute else None,
            min_depth=min_depth,
            min_prevalence=min_prevalence,
            exclude=names_of(exclude, "exclude"),
            keep_organelles=keep_organelles,
            keep_logs=keep_logs,
            n_groups=plain(n_groups),
            scale=scale,
            guilds=file_of(guilds, "guilds", project.datasets),
            pin_guilds=pin_guilds,
            genes=file_of(genes, "genes", project.datasets),
            seed=plain(seed),
            samples_in=samples_in,
            measure=measure,
            object_name=object_name,
            assay=assay,
            features=names_of(features, "features"),
            id_column=name_of(id_column, "id_column"),
            missing=by_column(missing, "missing"),
            types=by_column(types, "types"),
            date_order=date_order,
            true_extremes=names_of(true_extremes, "true_extremes"),
        )
        _check_device(device)
        dataset, account = function_dataset(project, options)
        if permutations:
            evidence = EvidenceSettings(permutations=permutations)
            dataset = dataset.model_copy(update={"evidence": evidence})
        notes = list(map(in_python, account))
        tell = warn if verbose else lambda _: None
        tell("\n".join(notes))
        attempt = Attempt(run_id="analyse", device=device, executor=executor)
        results = _run(project, dataset, attempt, tell, with_permutations=bool(permutations))
        # Settings alone, so that the result keeps no hold on the user's data.
        settings = FunctionDataset.model_validate({**dataset.model_dump(), "name": name})
        return Analysis(settings, Packed.of(results), notes)


def _check_device(name: str) -> None:
    if name not in ("auto", "cpu"):
        from mb_assets.devices import resolve_device

        resolve_device(name)


def _run(
    project: Project,
    dataset: FunctionDataset,
    attempt: Attempt,
    tell: Callable[[str], None],
    *,
    with_permutations: bool,
) -> dict[str, Result]:
    """Every step but the report, which is drawn only if it is asked for."""
    results = {}
    for step in project.steps_of(dataset)[:-1]:
        if not step.on_request or (with_permutations and step is PERMUTATION_TEST):
            results[step.name] = result = materialise(project, step, dataset, attempt)
            tell(f"{step.name} took {result.record.seconds:.1f} s")
    return results
