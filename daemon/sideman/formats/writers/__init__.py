"""Writes a song in the format that a file's suffix names. Each writer is imported when needed."""

from pathlib import Path

from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman.music.song import Song

EXPORT_SUFFIXES = (".pdf", ".musicxml", ".mxl", ".cho", ".mid", ".kar", ".chart")
_ALSO = {
    ".xml": ".musicxml", ".chordpro": ".cho", ".chopro": ".cho", ".crd": ".cho", ".pro": ".cho",
    ".midi": ".mid", ".txt": ".chart",
}  # fmt: skip


def format_of(path: Path) -> str:
    """The usual suffix of the format that this path names."""
    suffix = _ALSO.get(path.suffix.lower(), path.suffix.lower())
    if suffix not in EXPORT_SUFFIXES:
        raise SidemanError(f"{path}: name the output {' or '.join(EXPORT_SUFFIXES)}")
    return suffix


def write_song(song: Song, path: Path) -> None:
    kind = format_of(path)
    with replacing(path) as partial:
        if kind == ".chart":
            from sideman.formats.chart import chart_text

            partial.write_text(chart_text(song), "utf-8")
        elif kind == ".cho":
            from sideman.formats.writers.chordpro import chordpro_text

            partial.write_text(chordpro_text(song), "utf-8")
        elif kind == ".mid":
            from sideman.formats.writers.midi import write_song_midi

            write_song_midi(song, partial)
        elif kind == ".kar":
            from sideman.formats.writers.midi import write_song_karaoke

            write_song_karaoke(song, partial)
        elif kind == ".pdf":
            from sideman.formats.writers.lead_sheet import lead_sheet_pdf

            partial.write_bytes(lead_sheet_pdf(song))
        else:
            from sideman.formats.writers.musicxml import compressed, musicxml_of

            score = musicxml_of(song)
            partial.write_bytes(compressed(score) if kind == ".mxl" else score)
