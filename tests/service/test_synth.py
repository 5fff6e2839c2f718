import numpy as np
import pytest

from sideman.music import midi
from sideman.service import synth as synths
from sideman.service.instrument_loader import InstrumentLoader


@pytest.fixture
def synth():
    synth = synths.Synth()
    yield synth
    synth.close()


def test_a_program_is_chosen_whatever_bank_the_channel_was_in(synth):
    synth.send([midi.CONTROL | 2, midi.BANK, 8])
    for message in midi.choosing(2, 4):
        synth.send(message)
    assert synth.engine._synth.program_info(2)[1:] == (0, 4)
    assert midi.choosing(midi.DRUM_CHANNEL, 40) == [[0xC9, 40]]


def test_instruments_that_load_on_a_thread_end_as_the_last_asked_for_and_sound(synth):
    loader = InstrumentLoader(synth.engine._library, synth.engine._synth, synths.SOUND_FONT)
    for channel, program in ((1, 48), (1, 0), (2, 33), (9, 40)):
        loader.change(channel, program)
    loader.close()
    chosen = [synth.engine._synth.program_info(channel)[1:] for channel in (1, 2, 9)]
    assert chosen == [(0, 0), (0, 33), (128, 40)]
    synth.send([midi.NOTE_ON | 2, 40, 100])
    assert np.abs(synth.engine._synth.get_samples(4800)).max() > 500


@pytest.mark.parametrize(
    "messages",
    [
        ["F0 41104212 40111502 18F7"],  # GS: part 1 plays drums
        ["F0 43104C 00007E00 F7", "B0 00 7F"],  # XG on, and its bank of kits
    ],
)
def test_gs_and_xg_messages_can_give_a_channel_drums(synth, messages):
    for message in (*messages, "C0 00", "90 4C 64"):
        synth.send(bytes.fromhex(message))
    sound = synth.engine._synth.get_samples(48_000).astype(float)
    assert sound[:9600].std() > 100 * sound[48_000:].std()  # a wood block; a piano rings on
