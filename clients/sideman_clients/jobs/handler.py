"""Which function carries out each job. What loads NumPy or a model is imported when needed."""

from functools import partial
from pathlib import Path
from typing import Any

from sideman.formats.chart import parse_chart
from sideman.formats.songs import text_of
from sideman.formats.style_file import bundled_names, user_styles
from sideman.formats.style_folder import SUFFIXES as STYLE_SUFFIXES
from sideman.formats.writers import write_song
from sideman.library.chart_view import chart_view
from sideman.library.songs import SongLibrary
from sideman.library.styles import add_styles
from sideman.library.takes import TakeStore
from sideman.protocol import commands
from sideman.protocol.daemon_options import DaemonOptions
from sideman_clients.jobs import songs, takes

Reply = dict[str, Any]


class JobHandler:
    """Carries out jobs on the library and the takes of one daemon."""

    def __init__(self, options: DaemonOptions, config: Path) -> None:
        self._options, self._config = options, config
        self._library, self._takes = SongLibrary(options.songs), TakeStore(options.takes)

    def carry_out(self, job: commands.Command) -> Reply:
        """Do a job, and return the fields of its reply."""
        library, store = self._library, self._takes
        match job:
            case commands.Songs(search):
                return songs.search(library, search)
            case commands.Styles():
                return {"bundled": bundled_names(), "imported": sorted(user_styles())}
            case commands.Source(name):
                return {"text": text_of(library.files.path(library.find(name).id).read_bytes())}
            case commands.Check(text):
                return {"chart": chart_view(parse_chart(text, "the chart"))}
            case commands.Write(text, name):
                return {"title": library.write(text, name).title}
            case commands.Add(path) if path.suffix.lower() in STYLE_SUFFIXES:
                added, known, problems = add_styles([path])
                plain = [each.replace(str(path), path.name) for each in problems]
                return {"added": added, "known": known, "problems": plain, "is_style": True}
            case commands.Add(path):
                return songs.add_file(library, path)
            case commands.Paste(text):
                return songs.add_text(library, text)
            case commands.Remove(name):
                return {"title": library.remove(name).title}
            case commands.Restore(name):
                return {"title": library.restore(name).title}
            case commands.Export(name, path):
                write_song(library.song(name), path)
            case commands.Takes(count):
                return takes.latest(store, count)
            case commands.Rename(take, name):
                return {"take": store.rename(store.inside(take), name).stem}
            case commands.Transcribe(take, title):
                from sideman_clients.take_export import song_of_take

                return songs.add(library, [song_of_take(store.inside(take), title)])
            case commands.Render(take, path):
                from sideman_clients.take_export import export_take

                export_take(store.inside(take), path, self._options.sound_font)
            case commands.Drafts() | commands.SaveLyric() | commands.ExportLyric():
                from sideman_clients.jobs import lyrics

                return lyrics.carry_out(job, library)
            case commands.Doctor():
                return {"checks": self._checks()}
        return {}

    def _checks(self) -> list[Reply]:
        from sideman.service.config import Config, load_config
        from sideman_clients.commands.doctor import CHECKS, DISTURBING, check_config, outcome

        def config(options: DaemonOptions) -> str:
            path = self._config
            return check_config(load_config(path) if path.exists() else Config(path), options)

        rows = []
        for name, check in {"config": config, **CHECKS}.items():
            if name not in DISTURBING:
                passed, text = outcome(partial(check, self._options))
                rows.append({"name": name, "ok": passed, "text": text})
        return rows
