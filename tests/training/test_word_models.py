import re
import zlib

import numpy as np
import torch

from sideman.lyrics.lexicon import Lexicon
from sideman.models.store import Models
from sideman_training import loop
from sideman_training.words import modern, vocabulary
from sideman_training.words.network import WordNetwork

RELEASED_WORDS = 8000
MOODS = {"glad", "hopeful", "playful", "tender", "calm", "wistful", "sad", "angry"}


def test_the_words_that_earlier_models_know_keep_their_numbers():
    spellings = Lexicon(*Models().tables("lexicon", Lexicon.TABLES)).spellings
    assert zlib.crc32(" ".join(spellings[:RELEASED_WORDS]).encode()) == 2846572085
    assert {"can't", "phone", "Monday"} <= set(spellings[: vocabulary.SIZE])


def test_weights_with_fewer_words_load_and_answer_as_they_did(tmp_path):
    earlier, grown = WordNetwork(RELEASED_WORDS, 16).eval(), WordNetwork(vocabulary.SIZE, 16).eval()
    np.savez(tmp_path / "lyrics.npz", **{k: v.numpy() for k, v in earlier.state_dict().items()})
    loop.load_weights(grown, tmp_path / "lyrics.npz")
    inputs = earlier.random_inputs()
    torch.testing.assert_close(
        grown.step(**inputs)["chances"][:, :RELEASED_WORDS], earlier.step(**inputs)["chances"]
    )


def test_the_modern_songs_are_well_formed_and_none_is_about_trains():
    songs = [song for split in ("train", "validation", "test") for song in modern.songs(split)]
    assert len(songs) > 1000
    for song in songs:
        assert song.mood in MOODS
        assert [each.chorus for each in song.stanzas] == [False, True, False]
        assert all(re.fullmatch("[A-Za-z ,']+", line) for line in song.lines), song.theme
        assert not re.search(r"\btrains?\b", song.theme)
