"""The `saring` command. Each command parses, calls one library function, and prints."""

from .app import app, main
