"""`sideman monitor`: shows the running band in a terminal."""

import shutil
import sys
from argparse import Namespace

from sideman.music.meter import Meter
from sideman_clients.client import Client, Event

_HOME, _CLEAR_LINE, _CLEAR_REST = "\x1b[H", "\x1b[K", "\x1b[J"


def _lines(latest: dict[str, Event]) -> list[str]:
    state = latest["state"]
    beats = range(1, Meter.parse(state["meter"]).beats + 1)
    marks = " ".join("#" if state["playing"] and at == state["count"] else "." for at in beats)
    coming = " ".join(chord["symbol"] for chord in latest.get("plan", {}).get("chords", ()))
    doing = f"{state['transport']}, recording" if state["recording"] else state["transport"]
    title = (state["place"] or {}).get("title") or state["song"]
    parts = (
        f"{name} {'muted' if p['mute'] else p['volume']}" for name, p in state["parts"].items()
    )
    words = latest.get("lyric", {}).get("lines", ())
    return [
        f"{state['chord'] or '-':<10} next: {coming if state['playing'] else ''}",
        f"{marks}   bar {state['bar']}   {state['bpm']:.0f} BPM   {state['key'] or ''}",
        f"{title or state['style']}, level {state['level']}, {doing}",
        "   ".join(parts),
        f"in: {', '.join(state['inputs']) or 'the virtual port'}",
        *(f"{number}. {line['text']}" for number, line in enumerate(words, 1)),
        latest.get("notice", {}).get("text", ""),
    ]


def _take_in(latest: dict[str, Event], event: Event) -> None:
    state = latest.get("state", {})
    latest[event["type"]] = event
    match event["type"]:
        case "beat":
            state |= {name: event[name] for name in ("bar", "count", "bpm")}
        case "chord":
            state["chord"] = event["symbol"]
        case "key":
            state["key"] = event["name"]
        case "absent":
            latest.clear()


def main(arguments: Namespace) -> None:
    """Show the band until interrupted: redrawn in place, or a line for each change in a pipe."""
    client, shown = Client(arguments.control, arguments.publish), list[str]()
    latest: dict[str, Event] = {}
    for event in client.follow("state", "beat", "chord", "key", "plan", "lyric", "notice"):
        _take_in(latest, event)
        lines = _lines(latest) if "state" in latest else ["waiting for `sideman run`"]
        lines = ["".join(filter(str.isprintable, line)) for line in lines]
        if not sys.stdout.isatty():
            if lines != shown:
                print(" | ".join(filter(None, lines)), flush=True)
        else:
            width = shutil.get_terminal_size().columns
            drawn = "".join(f"{line[: width - 1]}{_CLEAR_LINE}\n" for line in lines)
            print(_HOME + drawn + _CLEAR_REST, end="", flush=True)
        shown = lines
