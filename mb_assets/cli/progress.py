"""A Dagster run in this process, with its progress on standard error."""

from pkgutil import resolve_name

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from mb_assets.defs.failures import raised_plainly
from mb_assets.defs.instance import open_instance, run_job
from mb_assets.defs.resources import Listener
from mb_assets.engine.freshness import latest_results
from mb_assets.engine.plan import Plan
from mb_assets.engine.project import Project
from mb_assets.errors import InputError
from mb_assets.runner.course import Course


class _ProgressBar(Listener):
    def __init__(self, display: Progress, project: Project, plan: Plan) -> None:
        self._display, self._project, self._plan = display, project, plan
        self._dataset = plan.dataset.name
        self._task = display.add_task(self._dataset, total=None)
        self.failures: list[str] = []

    def advanced(self, asset: str, done: int, total: int) -> None:
        label = f"{self._dataset}: {asset}"
        self._display.update(self._task, description=label, completed=done, total=total + 1)

    def finished(self, asset: str, seconds: float | None) -> None:
        outcome = "is up to date" if seconds is None else f"took {seconds:.1f} s"
        self._display.console.print(f"{self._dataset}: {asset} {outcome}", style="dim")
        kind = self._project.kind_of(self._plan.dataset)
        if asset == kind.model.name and seconds is not None:
            # The evidence and the report take as long again.
            latest = latest_results(self._project, self._plan.dataset)
            behind = {
                s.name: latest[s.name] for s in kind.model.with_ancestors() if s.name in latest
            }
            headline, *_ = resolve_name(kind.describe)(behind)
            self._display.console.print(f"{self._dataset}: So far: {headline}")

    def failed(self, asset: str, error: Exception) -> None:
        is_fault_of_code = not isinstance(error, InputError | OSError)
        message = f"{error!r} (`mb ui` shows the full log.)" if is_fault_of_code else error
        self.failures.append(f"{asset}: {message}")


def follow_with_progress(project: Project, course: Course) -> None:
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    display = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with display, open_instance(project, for_one_run=True) as instance, raised_plainly():
        bar = _ProgressBar(display, project, course.plan)
        try:
            run_job(instance, project, course, bar)
        except Exception:
            if bar.failures:
                raise InputError("\n".join(bar.failures)) from None
            raise
