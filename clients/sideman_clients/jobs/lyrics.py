"""Listing the drafts of lyrics, saving one as a song of the library, and writing one as a file."""

from typing import Any

from sideman.formats.chart import chart_text, parse_chart
from sideman.library.drafts import DraftStore
from sideman.library.songs import SongLibrary
from sideman.protocol import commands


def carry_out(job: commands.Job, library: SongLibrary) -> dict[str, Any]:
    """Do a job, and return the fields of its reply.

    A draft is saved in place of the song that it came from, or under a new title beside that.
    """
    if not isinstance(job, commands.SaveLyric | commands.ExportLyric):
        return {"drafts": DraftStore().summaries()}
    from sideman_clients.lyric_song import lyric_song, write_lyric  # it loads the engine

    draft = DraftStore().read(job.draft or "")
    sheet, earlier = draft.sheet(), parse_chart(draft.chart) if draft.chart else None
    if isinstance(job, commands.ExportLyric):
        write_lyric(sheet, lyric_song(sheet, earlier, draft.settings), job.path)
        return {}
    song = lyric_song(sheet, earlier, draft.settings, job.title)
    path = library.keep_corrected([earlier or song, song])
    names = (name for name, entry in library.titles().named() if entry.id == path.name)
    return {"name": next(names, song.title), "title": song.title, "text": chart_text(song)}
