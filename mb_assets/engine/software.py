"""The part of a step's recipe that is software: the code that it reaches, and its libraries."""

import json
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

from platformdirs import user_cache_path

from mb_assets import __version__
from mb_assets.engine.reach import CodeMap
from mb_assets.engine.step import Dataset, Step
from mb_assets.engine.version import package_version
from mb_assets.workspace import digest_text, write_atomically

# The distributions whose upgrade can change a result, by the package through which they are used.
NUMERICAL = {
    "gensim": ("gensim", "scipy", "numpy"),
    "matplotlib": ("matplotlib", "numpy"),
    "networkx": ("networkx",),
    "numpy": ("numpy",),
    "polars": ("polars",),
    "scipy": ("scipy", "numpy"),
    "shap": ("shap", "numpy"),
    "sklearn": ("scikit-learn", "scipy", "numpy"),
    "torch": ("torch",),
}

installed_version = cache(version)
_code_map = cache(CodeMap)


def roots_of(step: Step[Any], dataset: Dataset) -> tuple[str, ...]:
    """Every step is handed a `Context`, and reads its inputs through it."""
    return (step.compute, "mb_assets.engine.step:Context", *step.also_runs(dataset))


def software_of(step: Step[Any], dataset: Dataset) -> tuple[str, dict[str, str]]:
    """The step's code version, and the version of each numerical library that its code uses."""
    digest, packages = _remembered(roots_of(step, dataset))
    libraries = sorted({name for package in packages for name in NUMERICAL.get(package, ())})
    return f"{__version__}+{digest[:12]}", {name: installed_version(name) for name in libraries}


@cache
def _remembered(roots: tuple[str, ...]) -> tuple[str, list[str]]:
    """Reading the source takes longer than all the rest of `mb status`, in any workspace."""
    memo = user_cache_path("mb-assets") / "code" / digest_text(repr([package_version(), roots]))
    with suppress(OSError, TypeError, ValueError):
        digest, packages = json.loads(memo.read_bytes())
        return digest, packages
    reach = _code_map().reach(roots)
    found = reach.digest, sorted(reach.packages)
    with suppress(OSError):
        write_atomically(memo, json.dumps(found), durable=False)
    return found
