"""The connections of the agent and the server."""

import socket
from contextlib import ExitStack

import requests
from flask import Flask

from cat_plugin.listening import listening
from cat_plugin.turns import Turns


def test_at_the_limit_an_idle_connection_makes_room_and_an_unfinished_request_stays():
    app, listener = Flask(__name__), socket.create_server(("127.0.0.1", 0))
    app.add_url_rule("/", "home", lambda: "Here")
    host, port = listener.getsockname()
    with listening(app, listener, Turns(), connection_limit=6), ExitStack() as stack:
        unfinished = stack.enter_context(socket.create_connection((host, port), 20))
        unfinished.sendall(b"GET / HTTP/1.0\r\n")
        idle = [stack.enter_context(socket.create_connection((host, port), 20)) for _ in range(4)]

        assert requests.get(f"http://{host}:{port}", timeout=20).text == "Here"
        assert idle[0].recv(1) == b""
        unfinished.sendall(b"\r\n")
        assert unfinished.makefile("rb").read().endswith(b"Here")
