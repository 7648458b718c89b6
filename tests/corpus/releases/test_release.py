import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring import corpus
from saring.core import InputError


class TestOneRelease:
    @pytest.fixture
    def folder(self, project, add, labelled):
        add(labelled(40))
        return corpus.make_release(project, "1.0.0").folder

    @given(st.data())
    def test_verify_catches_any_changed_byte(self, project, folder, choose):
        path = choose.draw(st.sampled_from(sorted(p for p in folder.rglob("*") if p.is_file())))
        original = path.read_bytes()
        changed = bytearray(original)
        changed[choose.draw(st.integers(0, len(changed) - 1))] ^= choose.draw(st.integers(1, 255))
        path.write_bytes(changed)
        checked = corpus.verify_release(project, "1.0.0")
        path.write_bytes(original)
        assert checked.changed == [path.relative_to(folder).as_posix()]
        assert corpus.verify_release(project, "1.0.0").ok

    def test_a_failed_verify_exits_non_zero(self, project, folder, saring):
        (folder / "data" / "test-00000-of-00001.parquet").rename(folder / "other.parquet")
        ran = saring("-C", project.root, "corpus", "verify", "1.0.0")
        assert ran.status == 1
        assert "Missing: data/test" in ran.out and "Unexpected: other.parquet" in ran.out

    def test_a_version_is_never_overwritten(self, project, folder):
        with pytest.raises(InputError, match=r"never overwritten.*1\.1\.0"):
            corpus.make_release(project, "1.0.0")
        with pytest.raises(InputError, match="not a version"):
            corpus.make_release(project, "../v1")
