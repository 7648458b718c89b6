import socket

from saring.core import serving


def test_the_address_for_phones_is_that_of_the_default_route(monkeypatch):
    class Routed(socket.socket):
        def connect(self, address):
            pass

        def getsockname(self):
            return "172.20.10.2", 50000

    monkeypatch.setattr(socket, "socket", Routed)
    assert serving._url("0.0.0.0", 8780) == "http://172.20.10.2:8780/"
    assert serving._url("127.0.0.1", 8780) == "http://127.0.0.1:8780/"
