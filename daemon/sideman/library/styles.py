"""Adding files to the user's folder of styles. See docs/yamaha.md."""

import filecmp
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sideman.errors import SidemanError, explain
from sideman.formats.files import replacing, unused_path
from sideman.formats.style_file import read_style, user_styles
from sideman.formats.style_folder import SUFFIXES, style_files, style_folder


class Additions(NamedTuple):
    """The names of the styles that were added, of those that were there, and what went wrong."""

    added: list[str]
    known: list[str]
    problems: list[str]


def _places(path: Path) -> Iterator[tuple[Path, Path]]:
    """Each style file at or beneath a path, and its place in the library. Folders are kept."""
    if not path.is_dir():
        yield path, Path(path.name)
        return
    files = [Path(*each) for each in style_files(path)]
    if not files:
        raise SidemanError(f"there are no style files in {path}")
    yield from ((file, path.resolve().name / file.relative_to(path)) for file in files)


def _copy(source: Path, place: Path, by_size: dict[int, list[Path]]) -> tuple[Path, bool]:
    """The library's copy of a style that plays, and whether it is new."""
    if not source.is_file():
        raise SidemanError(f"no such file: {source}")
    if source.suffix.lower() not in SUFFIXES or source.name.startswith("."):
        raise SidemanError(f"{source} is no style: its name must end in {', '.join(SUFFIXES)}")
    alike = by_size[source.stat().st_size]
    if same := next((each for each in alike if filecmp.cmp(source, each, shallow=False)), None):
        return same, False
    read_style(source)
    with replacing(target := unused_path(style_folder() / place)) as partial:
        shutil.copyfile(source, partial)
    alike.append(target)
    return target, True


def add_styles(paths: Iterable[Path]) -> Additions:
    """Copy style files, and folders of them, into the library. A bad one does not stop the rest."""
    by_size = defaultdict(list)
    for file in filter(Path.is_file, map(Path, user_styles().values())):
        by_size[file.stat().st_size].append(file)
    copies, problems = [], []
    for path in paths:
        try:
            for source, place in _places(path):
                try:
                    copies.append(_copy(source, place, by_size))
                except (SidemanError, OSError) as error:
                    problems.append(explain(error))
        except (SidemanError, OSError) as error:
            problems.append(explain(error))
    names = {Path(file): name for name, file in user_styles().items()}
    added = [names.get(copy, copy.name) for copy, new in copies if new]
    known = [names.get(copy, copy.name) for copy, new in copies if not new]
    return Additions(added, known, problems)
