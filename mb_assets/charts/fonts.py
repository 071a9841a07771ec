"""TrueType fonts that are quick to embed in a PDF.

Matplotlib cuts the font down to a figure's letters for every file, and starting from all of DejaVu
takes as long as the rest of the figure. So the common letters are cut out once, and kept in
Matplotlib's cache.
"""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from matplotlib import get_cachedir
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text

from mb_assets.charts.canvas import FONT
from mb_assets.workspace import digest_file, digest_text, replacing

_COMMON = frozenset(map(chr, range(32, 127))) | frozenset("\n…²°µ\N{MINUS SIGN}")
_UNUSED_TABLES = ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]


def lightened(figure: Figure) -> Figure:
    """The figure, with each text that has only common letters set in a small copy of its font."""
    for text in figure.findobj(Text):
        # A tick has no text until it is drawn, and then takes a number.
        if text.get_visible() and _COMMON.issuperset(text.get_text()):
            font = text.get_fontproperties().copy()
            font.set_file(_common_part(font.get_style(), font.get_weight()))
            text.set_fontproperties(font)
    return figure


@cache
def _common_part(style: Literal["normal", "italic", "oblique"], weight: int | str) -> Path:
    file = Path(findfont(FontProperties(family=[FONT], style=style, weight=weight)))
    recipe = [digest_file(file), version("fonttools"), sorted(_COMMON), _UNUSED_TABLES]
    part = Path(get_cachedir(), "mb-assets", digest_text(repr(recipe))[:16], file.name)
    if not part.is_file():
        from fontTools import subset  # It is slow to load, and a preview needs none of it.

        options = subset.Options(hinting=False, legacy_kern=True, notdef_outline=True)
        options.drop_tables += _UNUSED_TABLES
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(_COMMON))
        with subset.load_font(str(file), options) as font, replacing(part) as draft:
            subsetter.subset(font)
            font.save(draft)
    return part
