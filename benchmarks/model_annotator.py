"""Whether `annotate model` works with a real server: python model_annotator.py URL MODEL.

Five HateM posts under a two-line guideline are too few to say how good the model is.
"""

import sys
import tempfile
from pathlib import Path

from common import data_file, save

from saring import annotate
from saring.core import init_project
from saring.core.tables import read_table, write_table

GUIDELINE = """\
hate: the post attacks people for their race, religion, gender or the like.
non-hate: any other post.
"""


def main(url: str, model: str) -> None:
    rows = [row.cells for row in read_table(data_file("labelled/hatem.csv")).rows]
    harmless, hateful = (
        [row["messages"] for row in rows if row["hate"] == label] for label in ("no", "yes")
    )
    tested = [(text, "non-hate") for text in harmless[:3]] + [
        (text, "hate") for text in hateful[:2]
    ]
    gold = [(text, "non-hate") for text in harmless[3:5]] + [
        (text, "hate") for text in hateful[2:4]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        project = init_project(Path(scratch) / "project")
        project.guideline.write_text(GUIDELINE, encoding="utf-8")
        file, figures = Path(scratch) / "posts.csv", {}
        write_table(
            file, ["text", "label"], ({"text": text, "label": label} for text, label in gold)
        )
        annotate.import_gold(project, file)
        write_table(
            file, ["text", "hatem"], ({"text": text, "hatem": label} for text, label in tested)
        )
        annotate.import_votes(project, file, "trial", annotators=["hatem"])
        for examples in (0, 4):
            name = f"{examples}-shot"
            asked = annotate.ask_model(
                project,
                "trial",
                name,
                url=url,
                model=model,
                examples=examples,
                concurrency=1,
                parameters={"max_tokens": 20},
            )
            figures[name] = {
                "votes": asked.votes,
                "no_vote": asked.no_vote,
                "same_as_hatem": annotate.model_agreement(project)[name].same,
            }
    save("model_annotator", {"model": model, "posts": len(tested), **figures}, "requests")


if __name__ == "__main__":
    main(*sys.argv[1:])
