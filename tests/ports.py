"""Ports for servers that must be told theirs beforehand."""

import socket


def reserved_port():
    """A free port on loopback, which the system gives to nobody else for a minute.

    The side that closes a connection first keeps its port in TIME_WAIT. With SO_REUSEADDR a server can have it.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]
