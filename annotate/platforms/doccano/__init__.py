"""Doccano as a platform, and the server that Saring can run for it."""

from .platform import Doccano
from .server import ServerStatus, server_status, start_server, stop_server
