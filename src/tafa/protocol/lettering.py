"""Text in any script for a drawing: the fonts that have its letters, and lines that fit a box."""

import re
import unicodedata
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

FAMILY, FONT_SIZE = "DejaVu Sans", 8.5  # Matplotlib brings this font, so its widths are known
# A line may break after a space or an underscore. A bound stays beside its sign.
PIECE = re.compile(r"(?:≤ )?[^ _]*[ _]?")
LETTER = re.compile(".[\u3001\u3002\uff09\u300d]*")  # No line starts with a closing mark.


def families(text: str) -> list[str]:
    """Return the usual font, and then installed ones for the letters that it lacks."""
    found = [FAMILY]
    lacking = {letter for letter in text if letter.isprintable() and not _has(_usual(), letter)}
    if not lacking:
        return [FAMILY, "sans-serif"]
    # A last resort has a placeholder for every letter.
    entries = (x for x in font_manager.fontManager.ttflist if "lastresort" not in _key(x.name))
    for entry in sorted(entries, key=lambda x: ("serif" in _key(x.name), x.name)):
        if lacking and entry.name not in found and entry.style == "normal":
            try:
                font = font_manager.get_font(entry.fname)
            except (OSError, RuntimeError):  # it was removed since Matplotlib listed it
                continue
            if supplied := {letter for letter in lacking if _has(font, letter)}:
                found, lacking = [*found, entry.name], lacking - supplied
    return [*found, "sans-serif"]


def wrapped(text: str, width: float) -> list[str]:
    """Break the text into lines of at most `width` inches. Nothing is left out."""
    lines = [""]
    for piece in PIECE.findall(text):
        for part in [piece] if _inches(piece) <= width else LETTER.findall(piece):
            if _inches(lines[-1] + part) > width:
                lines.append("")
            lines[-1] += part
    return [line.rstrip() for line in lines if line.strip()]


def _inches(text: str) -> float:
    return sum(map(_ems, text.rstrip())) * FONT_SIZE / 72


@cache
def _ems(letter: str) -> float:
    """A letter that the usual font lacks is taken to be square, as Chinese and Japanese are."""
    if not _has(font := _usual(), letter):
        return float(not unicodedata.combining(letter))
    font.set_size(100, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 65536 / 100


def _usual() -> FT2Font:
    return font_manager.get_font(font_manager.findfont(FAMILY))


def _has(font: FT2Font, letter: str) -> bool:
    return bool(font.get_char_index(ord(letter)))


def _key(name: str) -> str:
    return name.lower().replace(" ", "")
