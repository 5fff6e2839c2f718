"""Writing a recording as a MIDI or sound file."""

import tempfile
from contextlib import closing
from pathlib import Path

from sideman.errors import SidemanError
from sideman.formats.ensemble import Recording, with_karaoke_texts
from sideman.formats.files import replacing
from sideman_clients import outputs
from sideman_clients.progress import with_progress


def check_sound(path: Path, seconds: float, sound_font: Path | None) -> None:
    """Refuse a sound file that would be too long or has no synth, before its music is made."""
    if path.suffix.lower() in outputs.SOUND:
        from sideman.service.synth import Synth, check_wav_length

        check_wav_length(seconds)
        Synth(sound_font).close()


def _synthesise(wav: Path, recording: Recording, sound_font: Path | None, label: str) -> None:
    from sideman.service.synth import Synth  # a MIDI file needs none

    messages = recording.for_synth()
    ports = 1 + max(port for _, _, port in messages)
    with closing(Synth(sound_font, ports)) as synth:
        synth.write_wav(wav, with_progress(messages, label), messages[-1][0])


def _compress(wav: Path, partial: Path, path: Path) -> None:
    """Copy a WAV file to `partial`, in the format of its suffix."""
    from soundfile import SoundFile, SoundFileError

    try:
        with (
            SoundFile(wav) as source,
            SoundFile(partial, "w", source.samplerate, source.channels) as target,
        ):
            for _ in with_progress(range(0, source.frames, source.samplerate), path.name):
                target.write(source.read(source.samplerate, "float32"))
    except SoundFileError as error:
        raise SidemanError(f"cannot write {path}: {error}") from None


def write(path: Path, recording: Recording, sound_font: Path | None = None) -> None:
    """Write the kind of file that the path's suffix names."""
    with replacing(path) as partial:
        if path.suffix.lower() == ".wav":
            _synthesise(partial, recording, sound_font, path.name)
        elif path.suffix.lower() in outputs.SOUND:
            with tempfile.TemporaryDirectory() as folder:
                _synthesise(wav := Path(folder, "whole.wav"), recording, sound_font, path.name)
                _compress(wav, partial, path)
        elif path.suffix.lower() == outputs.KARAOKE:
            with_karaoke_texts(recording, path.stem).write(partial)
        else:
            recording.write(partial)
