"""A plan as it travels to the second process. Steps hold functions, so they go by name."""

from dataclasses import dataclass, replace
from typing import Self

from mb_assets.engine.plan import Plan, Task
from mb_assets.engine.project import Project
from mb_assets.registry import open_project


@dataclass(frozen=True)
class Order:
    home: str
    without_tasks: Plan
    reasons: dict[str, str | None]
    run_id: str
    device: str

    @classmethod
    def of(cls, project: Project, plan: Plan, *, run_id: str, device: str) -> Self:
        reasons = {task.step.name: task.reason for task in plan.tasks}
        return cls(str(project.root), replace(plan, tasks=()), reasons, run_id, device)

    def opened(self) -> tuple[Project, Plan]:
        project = open_project(self.home)
        steps = {step.name: step for step in project.steps_of(self.without_tasks.dataset)}
        tasks = [Task(steps[name], reason) for name, reason in self.reasons.items()]
        return project, replace(self.without_tasks, tasks=tasks)
