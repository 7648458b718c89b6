"""`saring train`."""

from .output import command_group

app = command_group("Train detectors on a release, and use them.")
