import pytest
import requests

from saring.core.retries import TransientError, network_faults, retry


def failing(*errors):
    waiting = list(errors)

    def request():
        with network_faults():
            if waiting:
                raise waiting.pop(0)
        return "page"

    return request


def test_it_backs_off_or_pauses_as_long_as_the_server_asks(caplog):
    pauses = []
    faults = requests.Timeout(), TransientError("busy", 30), requests.ConnectionError("?key=secret")
    assert retry(failing(*faults), "X", sleep=pauses.append) == "page"
    assert pauses == [1, 30, 4]
    assert "X is not answering (busy): trying again in 30 s." in caplog.text
    assert "secret" not in caplog.text


def test_the_last_fault_is_raised_when_the_pauses_run_out():
    with pytest.raises(TransientError, match="second"):
        retry(failing(TransientError("first"), TransientError("second")), "X", pauses=[0])


def test_any_other_error_is_raised_at_once():
    with pytest.raises(KeyError):
        retry(failing(KeyError()), "X", sleep=pytest.fail)
