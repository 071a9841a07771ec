"""The names of MGnify's study summaries."""

import re

_VERSION_IN_NAME = re.compile(r"_v(\d+(?:\.\d+)?)\.tsv", re.IGNORECASE)
_NUMBER = re.compile(r"v?\s*(\d+)(?:[.,](\d+))?", re.IGNORECASE)


def pipeline_version(text: str) -> str:
    """One spelling for "V5", "5" and "5.0". Other text stays as it is."""
    number = _NUMBER.fullmatch(text.strip())
    return f"{number[1]}.{number[2] or 0}" if number else text


def version_order(version: str | None) -> tuple[int, ...]:
    """A sort key under which newer versions are larger, and an unknown one is the oldest."""
    return tuple(int(number) for number in re.findall(r"\d+", version or ""))


def version_in_name(name: str) -> str | None:
    """The pipeline version that a summary's name gives away."""
    if match := _VERSION_IN_NAME.search(name):
        return pipeline_version(match[1])
    return "6.0" if "_study_summary.tsv" in name else None
