"""A printable lead sheet. Verovio engraves the pages as SVG, and Typst makes them a PDF."""

import json
import re
from dataclasses import replace

import typst
import verovio

from sideman.errors import SidemanError
from sideman.formats.readers.words import plain
from sideman.formats.writers.musicxml import musicxml_of
from sideman.music.song import Song
from sideman.music.sung_lines import sung_notes, with_words

# A4, in tenths of a millimetre
_PAGE = {"pageWidth": 2100, "pageHeight": 2970, "pageMarginTop": 300, "pageMarginBottom": 150}
_PAGE |= {"pageMarginLeft": 150, "pageMarginRight": 150}
_ENGRAVING = {"header": "none", "footer": "none", "unit": 9, "spacingSystem": 9, "lyricSize": 4.8}
_ENGRAVING |= {"lyricWordSpace": 2.4, "spacingLinear": 0.3}
_FONT = "Libertinus Serif"  # it comes with Typst
_SIGNS = {
    "\uea63": "♭♭", "\uea64": "♭", "\uea65": "♮", "\uea66": "♯", "\uea67": "♯♯",
    "\ueca5": "♩", "\ueca7": "♪", "\ueca9": "♬", "\uecb7": ".", " ": " ",
}  # fmt: skip
_SIGN_SIZE = 0.6  # of the music font's, to match the letters beside it
# The song's own text goes in as data, so none of it is ever read as markup.
_TEMPLATE = b"""
#let song = json(bytes(sys.inputs.song))
#set document(title: song.title)
#for (number, picture) in song.pages.enumerate() {
  page(paper: "a4", margin: 0mm, {
    place(image(bytes(picture), format: "svg", width: 100%))
    place(top, dy: 12mm, pad(x: 15mm, block(width: 100%, if number == 0 {
      align(center, text(if song.title.len() < 48 { 20pt } else { 12pt }, strong(song.title)))
      v(-4mm)
      text(11pt, [#song.pace #h(1fr) #song.credits])
    } else [#song.title #h(1fr) #(number + 1)])))
    place(bottom + center, dy: -8mm, text(8pt, song.copyright))
  })
}
#if song.words != "" { page(paper: "a4", heading(song.title) + text(12pt, song.words)) }
"""


def lead_sheet_pdf(song: Song) -> bytes:
    """The melody, or a slash for each beat, with the chords, words, repeats and endings."""
    about = dict(song.about)
    credits = [f"Words: {about['Words']}" if "Words" in about else "", song.composer]
    lyrics = [each.text for bar in song.written for each in bar.lyrics]
    has_unplaced_lines = any("\n" in text.strip() for text in lyrics)
    data = {
        "title": plain(song.title),
        "credits": plain(" · ".join(filter(None, credits))),
        "pace": plain(f"{song.feel}  {_tempo_mark(song)}"),
        "copyright": plain(about.get("Copyright")),
        "words": "".join(lyrics) if has_unplaced_lines else "",
        # In the heading, the tempo does not push the first line's chords away from their staff.
        "pages": engraved_pages(_with_verse_numbers(replace(song, tempo=None, feel=""))),
    }
    try:
        pdf = typst.compile(_TEMPLATE, sys_inputs={"song": json.dumps(data)})
    except typst.TypstError as error:
        raise SidemanError(f"cannot make the PDF: {error}") from None
    assert isinstance(pdf, bytes)
    return pdf


def _with_verse_numbers(song: Song) -> Song:
    """The song with "1.", "2." and so on before its verses, if it has several and no numbers."""
    words = {at: list(each.note.words) for at, each in enumerate(sung_notes(song))}
    if (verses := max(map(len, words.values()), default=0)) < 2:
        return song
    for verse in range(verses):
        first = next((each for each in words.values() if any(each[verse : verse + 1])), None)
        if first and not first[verse][0].isdigit():
            first[verse] = f"{verse + 1}. {first[verse]}"
    return with_words(song, {at: (*each,) for at, each in words.items()})


def _tempo_mark(song: Song) -> str:
    beat = {1: "♩", 1.5: "♩.", 0.5: "♪", 0.75: "♪."}.get(song.bars[0].meter.beat_quarters, "♬")
    return f"{beat} = {song.tempo:.0f}" if song.tempo else ""


def engraved_pages(song: Song) -> list[str]:
    """Each page as SVG."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    is_grid = not any(bar.notes or bar.lyrics for bar in song.written)
    toolkit.setOptions(_PAGE | _ENGRAVING | {"breaks": "line" if is_grid else "auto"})
    toolkit.setOptions({"svgFormatRaw": True})  # or its indents would be spaces in the text
    if not toolkit.loadData(musicxml_of(song, for_print=True).decode()):
        raise SidemanError(f"{song.title} cannot be engraved")
    pages = (toolkit.renderToSVG(number + 1) for number in range(toolkit.getPageCount()))
    return [_in_text_font(page) for page in pages]


def _in_text_font(svg: str) -> str:
    """The page with Unicode signs for those of Verovio's music font, which Typst cannot load."""

    def sign(found: re.Match[str]) -> str:
        text = "".join(_SIGNS.get(character, "") for character in found[2])
        return f'<tspan font-size="{int(found[1]) * _SIGN_SIZE:.0f}px">{text}</tspan>'

    svg = re.sub(
        r'<tspan font-family="Leipzig" font-size="(\d+)px"[^>]*>([^<]*)</tspan>', sign, svg
    )
    svg = re.sub(r"<style[^>]*>@font-face[^<]*</style>", "", svg)
    return re.sub(r'font-family="Times[^"]*"', f'font-family="{_FONT}"', svg)
