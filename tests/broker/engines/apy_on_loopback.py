"""Starts Debian's APy, which has no option for its address, on loopback. Run it with Debian's own Python."""

from apertium_apy.apy import main
from tornado.tcpserver import TCPServer

bind = TCPServer.bind


def bind_to_loopback(server, port):
    bind(server, port, address="127.0.0.1")
    print(server._pending_sockets[0].getsockname()[1], flush=True)


TCPServer.bind = bind_to_loopback
main()
