import tracemalloc
import zipfile

import pytest

from saring.workflow.erasure.files import Traces

POST = "kau ni memang tak reti nak dengar cakap"
TRACES = Traces(frozenset(), frozenset(), frozenset([POST]))


@pytest.fixture
def document(tmp_path):
    def write(markup, method=zipfile.ZIP_DEFLATED, **declared):
        with zipfile.ZipFile(tmp_path / "notes.docx", "w", method) as archive:
            archive.writestr("word/document.xml", markup)
            for name, value in declared.items():
                setattr(archive.infolist()[0], name, value)
        return tmp_path / "notes.docx"

    return write


@pytest.mark.parametrize(("text", "quoted"), [(POST, True), ("something else", False)])
def test_a_whole_document_is_searched(document, text, quoted):
    assert TRACES.in_document(document(f"<p>{text}</p>")) == quoted


@pytest.mark.parametrize("declared", [{"CRC": 1}, {"flag_bits": 1}, {"file_size": 10**9}])
def test_a_damaged_locked_or_huge_document_may_hold_the_post(document, declared):
    assert TRACES.in_document(document("<p>something else</p>", **declared))


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_no_more_is_unpacked_than_a_part_declares(document, method):
    path = document(bytes(20_000_000), method, file_size=100)
    tracemalloc.start()
    try:
        assert TRACES.in_document(path)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()
