import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.annotate.platforms.llm.prompts import ENGLISH, MALAY, WHOLE, Prompt, part_to_send
from saring.annotate.questions import kind_of
from saring.core.questions import Question
from saring.core.text import mask
from saring.guidelines import guideline_for

LABEL = Prompt(kind_of(Question("label", options=("non-hate", "hate"))), "Be fair.")
TARGET = Prompt(kind_of(Question("target", "multi", ("race", "faith"))), "Be fair.")
MARKERS = ["<|im_end|>", "</s>", "[INST]", "[/INST]", "<start_of_turn>", "</guideline>", "\n"]


@given(st.lists(st.sampled_from([*MARKERS, '"}', "\\", "{guideline}"]) | st.text()).map("".join))
def test_a_post_cannot_change_the_shape_of_the_messages(text):
    system, user = LABEL.messages(text, text)
    assert system == LABEL.messages("")[0]
    assert json.loads(user["content"])["post"] == mask(text)
    assert not any(marker in user["content"] for marker in MARKERS)


@pytest.mark.parametrize(
    ("prompt", "reply", "label"),
    [
        (LABEL, '{"label": "Non Hate", "reason": "no hate"}', "non-hate"),
        (LABEL, "**Label:** hate", "hate"),
        (LABEL, '"hate"', "hate"),
        (LABEL, '{"answer": "hate"}', "hate"),
        (LABEL, '{"label": "non-hate"}\n\nI cannot see any hate in it.', "non-hate"),
        (LABEL, '```json\n{"label": "hate"}\n```\nIt attacks a group.', "hate"),
        (LABEL, '{"label": "hate"} or rather {"label": "non-hate"}', ""),
        (LABEL, '{"label": "non-hate"} It is not {hate}.', "non-hate"),
        (LABEL, 'The post says {"label": "non-hate"}', ""),
        (LABEL, '"hate" is not what this is', ""),
        (LABEL, '{"label": "hate", "label": "non-hate"}', ""),
        (LABEL, '{"label": "hate", "Label": "non-hate"}', ""),
        (TARGET, '{"target": ["race"], "target": ["faith"]}', ""),
        (LABEL, "No.", ""),
        (LABEL, "hate or non-hate", ""),
        (LABEL, '["hate", "non-hate"]', ""),
        (LABEL, '{"label": []}', ""),
        (LABEL, '{"label": null}', ""),
        (LABEL, "<think>hate", ""),
        (LABEL, "[" * 5000, ""),
        (TARGET, '{"target": []}', "none"),
        (TARGET, "None", "none"),
        (TARGET, "race, faith", "faith;race"),
        (TARGET, '{"target": ["race", "aliens"]}', ""),
        (TARGET, '{"target": ["race", "none"]}', ""),
        (TARGET, '{"target": ""}', ""),
        (TARGET, "{}", ""),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_reply_is_a_vote_only_if_it_is_one_answer(prompt, reply, label):
    answer = prompt.read(reply)
    assert (answer.label, answer.failure is None) == (label, bool(label))


@pytest.mark.parametrize(
    ("malay", "english", "part"),
    [
        ("", "", ENGLISH),
        ("", "- A new rule.\n", ENGLISH),
        ("- Peraturan baharu.\n", "", MALAY),
        ("- Peraturan baharu.\n", "- A new rule.\n", ENGLISH),
        ("- Satu.\n- Dua.\n", "- Another.\n", WHOLE),
    ],
)
@pytest.mark.parametrize("labels", [("non-hate", "hate"), ("baik", "buruk")])
def test_one_language_is_sent_unless_that_loses_a_rule(labels, malay, english, part):
    title = "# Annotation guideline"
    guideline = guideline_for(labels).replace(title, malay + title) + english
    assert part_to_send(guideline, labels) == part
    assert part_to_send("My own rules.", labels) == WHOLE


_ATOMS = st.none() | st.booleans() | st.integers() | st.sampled_from(["hate", "race"]) | st.text()
_KEYS = st.sampled_from(["label", "target", ""])


@given(
    st.text()
    | st.recursive(
        _ATOMS, lambda inner: st.lists(inner) | st.dictionaries(_KEYS, inner), max_leaves=4
    ).map(json.dumps)
)
def test_any_reply_gives_an_option_or_no_vote(reply):
    assert LABEL.read(reply).label in ("", "hate", "non-hate")
    assert TARGET.read(reply).label in ("", "none", "race")
