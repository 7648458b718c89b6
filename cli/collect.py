"""`saring collect`."""

from .output import command_group

app = command_group("Bring posts in, and filter them.")
