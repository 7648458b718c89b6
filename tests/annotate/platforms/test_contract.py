from typing import ClassVar

from saring import annotate, workflow
from saring.annotate.platforms import PLATFORMS
from saring.annotate.platforms.base import Answer, Delivery, Returned, Sent


class Pinboard:
    """A platform whose annotators call hate whatever says bodoh."""

    pinned: ClassVar = {}

    def __init__(self, project, round_, url=None):
        pass

    @staticmethod
    def check(kinds):
        pass

    def push(self, work, tasks):
        self.pinned.update({task.key: work.text(task) for task in tasks})
        return Sent(len(tasks))

    def pull(self, work):
        given = [Answer(key, work.labels["bodoh" in text]) for key, text in self.pinned.items()]
        return Returned([Delivery("the pinboard", given)])

    @staticmethod
    def copies(round_):
        return {"pinboards": round_.name}


def test_a_new_platform_is_one_class_and_one_line(stocked, saring, monkeypatch):
    command = ("-C", stocked.root, "annotate")
    assert "choose from sheets, doccano" in saring(*command, "new", "r", "--via", "pinboard").error
    monkeypatch.setitem(PLATFORMS, "pinboard", Pinboard)
    assert saring(*command, "new", "r", "--via", "pinboard", "--size", 9).status == 0
    for step in ("push", "pull", "close"):
        assert workflow.status(stocked).next == f"saring annotate {step} r"
        assert saring(*command, step, "r").status == 0
    labelled = list(annotate.final_labels(stocked))
    assert len(labelled) == 9
    assert workflow.plan_forgetting(stocked, labelled[:1]).elsewhere["pinboards"] == ["r"]
