"""`sideman accompany`: the band for MIDI files, or a song's backing track."""

from argparse import Namespace


def main(arguments: Namespace) -> int:
    """Write what was asked for, and return 1 if any file failed. Each job loads only its own."""
    if arguments.files:
        from sideman_clients.accompany_files import accompany_files

        return min(accompany_files(arguments), 1)
    from sideman_clients.backing_track import write_backing_track

    write_backing_track(arguments)
    return 0
