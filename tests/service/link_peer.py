"""Run by test_link.py, inside a network namespace: a Link peer leads, and the daemon follows."""

import asyncio
import json
import time
from pathlib import Path

import aalink

from sideman_clients.bench.rig import daemon
from sideman_clients.client import Subscription, request

assert not Path("/proc/net/route").read_text().splitlines()[1:], "this network is not a private one"
peer = aalink.Link(150, asyncio.new_event_loop())
peer.quantum = 4
peer.start_stop_sync_enabled = peer.enabled = True
time.sleep(1)  # the older session's tempo wins
with daemon("--api", "jack", "--clock", "link", "--chart", "C") as band:
    for _ in range(200):
        if abs(request("status", control=band.control)["bpm"] - 150) < 0.1:
            break
        time.sleep(0.1)
    peer.playing = True
    with Subscription("beat", publish=band.events) as beats:
        heard = [(beats.next(10), peer.phase) for _ in range(8)]
    print(json.dumps({"beats": heard, "status": request("status", control=band.control)}))
