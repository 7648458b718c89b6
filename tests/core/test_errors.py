import pytest

from saring.core.errors import windows_word


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("posts.csv", "posts.csv"),
        ("kaki botol", '"kaki botol"'),
        ("https://youtu.be/a?b&c", '"https://youtu.be/a?b&c"'),
        ("R&D\\", '"R&D\\\\"'),
    ],
)
def test_what_a_windows_shell_would_act_on_is_quoted(word, typed):
    assert windows_word(word) == typed
