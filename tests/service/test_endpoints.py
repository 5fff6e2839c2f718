import socket

import zmq

from sideman.service import endpoints
from sideman.service.sockets import bound
from sideman_clients.client import Subscription


def test_without_ipc_only_the_holder_of_the_key_is_let_in(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setattr(endpoints, "_PORTS", {"events": free.getsockname()[1]})
    monkeypatch.setattr(zmq, "has", lambda feature: False)
    endpoint = endpoints.default_endpoint("events")
    with (
        zmq.Context() as context,
        bound(context, zmq.XPUB, endpoint) as publisher,
        context.socket(zmq.SUB) as stranger,
        Subscription("chord") as owner,
    ):
        stranger.subscribe("beat")
        stranger.connect(endpoint)
        assert publisher.poll(5000) and publisher.recv() == b"\x01chord"
        publisher.send_multipart([b"chord", b'{"symbol": "C"}'])
        assert owner.next(5) == {"symbol": "C"}
        assert not publisher.poll(300)
