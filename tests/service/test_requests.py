"""Requests as people type them, and as the Python client sends them."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
import zmq

from live import in_process, wait_for
from sideman.errors import SidemanError
from sideman.protocol.commands import COMMANDS, parse_request
from sideman.protocol.daemon_options import DaemonOptions
from sideman.protocol.events import StateEvent, to_dict
from sideman.protocol.options import options_of
from sideman.protocol.words import request_from
from sideman.service.jobs import JobRunner
from sideman.service.outputs import Outputs
from sideman.service.sockets import bound
from sideman_clients.client import NoAnswer, request


def typed(line):
    return request_from(line.split(), Path("here"))


@pytest.mark.parametrize("name", [name for name in COMMANDS if options_of(COMMANDS[name])])
def test_any_argument_can_be_typed_by_its_name(name):
    for argument in options_of(COMMANDS[name]):
        assert typed(f"{name} {argument}=7") in (
            {"cmd": name, argument: "7"},
            {"cmd": name, argument: str(Path("here/7"))},
        )


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("Export Old Man w.pdf", {"name": "Old Man", "path": str(Path("here/w.pdf"))}),
        ("render My Idea w.wav", {"take": "My Idea", "path": str(Path("here/w.wav"))}),
        ("keep My Idea", {"take": "My Idea"}),
        ("save my tune.song", {"path": str(Path("here/my tune.song"))}),
        ("register E=mc2 live", {"name": "E=mc2 live"}),
        ("song name=1999", {"name": "1999"}),
    ],
)
def test_names_with_spaces_need_no_quotes(line, arguments):
    assert typed(line) == {"cmd": line.split()[0].lower(), **arguments}


def test_an_empty_name_connects_no_port():
    assert parse_request(typed("connect outputs=")).outputs == []


def test_a_switch_with_a_third_position_takes_any_letter_case():
    assert [DaemonOptions(sound=each).sound for each in ("AUTO", True, "Off")] == [
        *("auto", "on", "off")
    ]


def test_the_client_sends_a_path_whole(in_tmp, monkeypatch):
    with in_process() as band:
        band.client.request("styles")  # its process starts here, and stays in this folder
        (in_tmp / "other").mkdir()
        monkeypatch.chdir("other")
        band.client.request("export", name="Amazing Grace", path=Path("grace.cho"))
    assert (in_tmp / "other/grace.cho").is_file()


def test_even_the_first_state_has_all_of_the_daemons_fields(monkeypatch):
    def listening(self, *arguments):
        made(self, *arguments)
        self.listeners.append(lambda event, _: seen.append(to_dict(event)))

    made, seen = Outputs.__init__, []
    monkeypatch.setattr(Outputs, "__init__", listening)
    with in_process():
        first = next(event for event in seen if event["type"] == "state")
    assert first.keys() == {"type", *(each.name for each in msgspec.structs.fields(StateEvent))}


def test_a_request_that_the_daemon_would_drop_is_refused():
    with pytest.raises(SidemanError, match="over the limit of 1 MB"):
        request("paste", {"text": "é" * 200_000})


def test_a_job_is_not_waited_for_once_its_daemon_has_started_again(tmp_path):
    endpoint = f"ipc://{tmp_path}/control"
    with ThreadPoolExecutor(1) as thread:
        with zmq.Context() as context, bound(context, zmq.ROUTER, endpoint) as first:
            job = thread.submit(request, "takes", control=endpoint, timeout=0.5)
            first.recv_multipart()
        with zmq.Context() as context, bound(context, zmq.REP, endpoint) as second:
            for _ in range(20):
                if not job.done() and second.poll(300):
                    second.recv()
                    second.send_json({"ok": True})
            assert job.done()
    assert isinstance(job.exception(), NoAnswer)


def test_a_job_process_that_died_while_idle_costs_no_job(tmp_path):
    with closing(JobRunner(DaemonOptions(), tmp_path / "config.toml")) as jobs:
        jobs.start({"cmd": "takes"}, is_slow=False).result()
        process = jobs._quick._process
        os.kill(process.pid, signal.SIGTERM)
        wait_for(lambda: process.poll() is not None)
        assert msgspec.json.decode(jobs.start({"cmd": "takes"}, is_slow=False).result())["ok"]
