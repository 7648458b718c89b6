"""doccano-client, with the timeouts, paging and messages that it lacks."""

import json
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ....core import ServerError
from ....core.extras import require_extra
from ....core.files import remove
from .home import media

_TIMEOUT = (5, 60)
_PROBE_TIMEOUT = (5, 10)
_TASK_SECONDS = 600
_PAGE = 1000


def answers(url: str) -> bool:
    import requests

    try:
        requests.get(f"{url}/v1/me", timeout=_PROBE_TIMEOUT)
    except requests.RequestException:
        return False
    return True


def has_worker(url: str) -> bool:
    """Doccano's health check gives the worker a sum to do, and three seconds to do it in."""
    import requests

    try:
        health = requests.get(f"{url}/v1/health/?format=json", timeout=_PROBE_TIMEOUT).json()
    except requests.JSONDecodeError:
        return True  # A proxy may hide that page; a task's own time limit then tells.
    except requests.RequestException:
        return False
    states = {state for check, state in health.items() if "celery" in check.lower()}
    return states <= {"OK", "working"}


class Client:
    """A logged-in admin. `api` is doccano-client itself."""

    def __init__(self, url: str, user: str, password: str, *, local: bool) -> None:
        require_extra("doccano", "Doccano")
        from doccano_client import DoccanoClient
        from requests import HTTPError

        self.url, self.user, self._local = url, user, local
        self.api = DoccanoClient(url)
        self._rest = self.api._base_repository
        session: Any = self._rest._session
        session.request = partial(session.request, timeout=_PROBE_TIMEOUT)
        with self.explained():
            try:
                self.api.login(user, password)
            except HTTPError as error:
                if error.response is None or error.response.status_code != 400:
                    raise
                raise ServerError(
                    f"Doccano at {url} refused the password of {user!r}: "
                    "set DOCCANO_USERNAME and DOCCANO_PASSWORD to those of its admin."
                ) from None
            self.api.get_profile()
        session.request = partial(session.request, timeout=_TIMEOUT)
        if not (has_worker(url) or has_worker(url)):
            cure = "run `saring annotate server start`" if local else "run `doccano task` there"
            raise ServerError(
                f"Doccano at {url} has no worker free to move posts in and out: {cure}."
            )

    @contextmanager
    def explained(self) -> Generator[None]:
        """Turn whatever goes wrong between here and Doccano into one sentence."""
        from requests import HTTPError, JSONDecodeError, RequestException

        try:
            yield
        except (HTTPError, JSONDecodeError) as error:
            status = 200 if error.response is None else error.response.status_code
            if status in (401, 403):
                cause = f"does not let {self.user!r} do this: log in as a superuser"
            elif status in (200, 404, 405, 501):
                cause = "does not answer as Doccano does: give the address of its front page"
            else:
                cause = f"failed ({str(error)[:200]}): look at its log, and run this again"
            raise ServerError(f"The server at {self.url} {cause}.") from None
        except RequestException:
            cure = "run `saring annotate server start`" if self._local else "check its address"
            raise ServerError(f"Doccano at {self.url} does not answer: {cure}.") from None

    def listed(self, resource: str, **query: str) -> Iterator[dict[str, Any]]:
        """Every row of a paged list. The client's own paging breaks behind a proxy."""
        offset = 0
        while True:
            page = self._rest.get(
                resource, params=query | {"limit": _PAGE, "offset": offset}
            ).json()
            yield from page["results"]
            if not page["next"]:
                return
            offset += len(page["results"])

    def description(self, project: int) -> str:
        """The empty text if the project has been deleted."""
        from requests import HTTPError

        try:
            return self._rest.get(f"projects/{project}").json()["description"]
        except HTTPError as error:
            if error.response is None or error.response.status_code != 404:
                raise
            return ""

    def assign_the_rest(self, project: int, member: int) -> None:
        """Give `member` every example that is assigned to no one."""
        workloads = [{"member_id": member, "weight": 100}]
        self._rest.post(
            f"projects/{project}/assignments/bulk_assign",
            json={"strategy_name": "weighted_sequential", "workloads": workloads},
        )

    def upload(self, project: int, rows: Iterable[dict[str, Any]]) -> str:
        """Queue `rows` as examples, and return the worker's task."""
        from doccano_client.models.data_upload import Task

        uploads = self.api._data_import_repository
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "posts.jsonl"
            path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="ascii")
            uploaded = uploads.upload(str(path))
        # The rows bring no labels, so this importer serves a project of any type.
        options = {"column_data": "text", "column_label": "label", "encoding": "utf-8"}
        return uploads.ingest(project, [uploaded], Task.DOCUMENT_CLASSIFICATION, "JSONL", **options)

    def order_export(self, project: int) -> str:
        # Unconfirmed examples too, because people forget to confirm.
        exports = self.api._data_export_repository
        return exports.schedule_download(project, exports.find_option_by_name(project, "JSONL"))

    def fetch_export(self, project: int, task: str) -> bytes:
        written = self.wait(task)
        export = self._rest.get(f"projects/{project}/download", params={"taskId": task}).content
        if self._local:
            # Doccano would keep it for good, even after its project is deleted.
            remove(media() / Path(written).name)
        return export

    def wait(self, task: str) -> Any:
        """Wait for a task of the worker, and give its result."""
        deadline = time.monotonic() + _TASK_SECONDS
        while not (status := self.api._task_status_repository.get(task)).ready:
            if time.monotonic() > deadline:
                raise ServerError(
                    f"The worker of Doccano at {self.url} has stalled: restart it, "
                    "and run this again."
                )
            time.sleep(0.15)
        if status.error:
            raise ServerError(
                f"The worker of Doccano at {self.url} failed ({status.error}): "
                "look at its log, and run this again."
            )
        return status.result
