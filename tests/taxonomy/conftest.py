import pytest


@pytest.fixture(scope="session")
def lineages():
    """A made-up taxonomy: 4 phyla of 3 families of 3 genera of 4 species."""
    return [
        f"d__Bacteria;p__P{p};c__C{p};o__O{p};f__F{p}{f};g__G{p}{f}{g};s__G{p}{f}{g}_s{s}"
        for p in range(4)
        for f in range(3)
        for g in range(3)
        for s in range(4)
    ]
