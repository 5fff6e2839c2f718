"""The process that writes and checks lyrics for the daemon, until its input closes."""

import os
import signal
import sys
import threading
import traceback
from pathlib import Path
from queue import SimpleQueue

from sideman.errors import SidemanError, explain

_WARM_UP = [[0.5 * note, 0.5, 60, 80, 0.6] for note in range(4)]


def serve(folder: str, provider: str, kind: str) -> None:
    """Answer each `Question` on standard input. A typed line waits for no line that is written."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the daemon, which then ends this
    if hasattr(os, "nice"):
        os.nice(10)
    answers, answering = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # whatever a library prints is no answer
    import msgspec  # only now, so that loading too is at low priority

    from sideman.lyrics.fit import fitted
    from sideman.lyrics.lexicon import Lexicon
    from sideman.lyrics.messages import Answer, Question
    from sideman.lyrics.request import LineRequest
    from sideman.lyrics.song import offers_for
    from sideman.lyrics.writer import Writer
    from sideman.models.store import Models

    def say(answer: Answer) -> None:
        with answering:
            answers.write(msgspec.json.encode(answer) + b"\n")
            answers.flush()

    def listen() -> None:
        try:
            with os.fdopen(os.dup(0), "rb") as lines:  # Python could not exit while it held stdin
                for line in lines:
                    question = msgspec.json.decode(line, type=Question)
                    if question.request:
                        to_write.put(question)
                    else:
                        words = fitted(question.line, question.tune, lexicon)
                        say(Answer(question.number, [words]))
        except Exception:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)

    models, to_write = Models(Path(folder) if folder else None, provider), SimpleQueue[Question]()
    lexicon = Lexicon(*models.tables("lexicon", Lexicon.TABLES))
    threading.Thread(target=listen, daemon=True).start()
    say(Answer())
    writer = Writer(models, kind)
    lexicon = writer.lexicon  # so that only one is kept
    writer.write(LineRequest(_WARM_UP))
    say(Answer(writer=writer.description))
    while question := to_write.get():
        lines, unsung = offers_for(LineRequest(*question.request or ()), question.tune, writer)
        say(Answer(question.number, lines, unsung, writer.description))


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:])
    except (SidemanError, ImportError) as error:
        sys.exit(f"no lyrics: {explain(error)}")
