"""A stand-in for a JATOS server on loopback, written from JATOS's documentation and source. It is not JATOS.

It imports an archive, starts runs from links, serves assets only during a run, keeps the batch session under its
version, limits the size of results, and exports them, each by JATOS's rules.
"""

import json
import mimetypes
import re
import threading
import uuid
import zipfile
from dataclasses import dataclass, field
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

LIBRARY = Path(__file__).with_suffix(".js")
MOST_RESULT_BYTES = 5_000_000  # of one component result
WORKER_TYPES = {"Jatos", "PersonalSingle", "PersonalMultiple", "GeneralSingle", "GeneralMultiple", "MT", "MTSandbox"}
STUDY_KEYS = {"uuid", "title", "description", "groupStudy", "linearStudy", "allowPreview", "dirName", "comments"}
STUDY_KEYS |= {"jsonData", "endRedirectUrl", "studyEntryMsg", "componentList", "batchList"}
COMPONENT_KEYS = {"uuid", "title", "htmlFilePath", "reloadable", "active", "comments", "jsonData"}
BATCH_KEYS = {"uuid", "title", "active", "allowedWorkerTypes", "comments", "jsonData"}
BATCH_KEYS |= {"maxActiveMembers", "maxTotalMembers", "maxTotalWorkers"}


def imported(path):
    """An archive's properties and assets, if JATOS would import it."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    (jas,) = (name for name in files if "/" not in name)
    (folder,) = {name.split("/")[0] for name in files if "/" in name}
    properties = json.loads(files.pop(jas))
    assert jas.endswith(".jas") and properties["version"] == "3"
    study = properties["data"]
    assert {"uuid", "title", "dirName", "componentList", "batchList"} <= study.keys() <= STUDY_KEYS
    assert 0 < len(study["title"].strip()) <= 255 and not re.search("[<>]", study["title"] + study["description"])
    assert re.fullmatch(r"\w{1,255}", study["dirName"], re.ASCII)
    assets = {name.removeprefix(f"{folder}/"): content for name, content in files.items()}
    for component in study["componentList"]:
        assert {"uuid", "title"} <= component.keys() <= COMPONENT_KEYS and component["htmlFilePath"] in assets
    for batch in study["batchList"]:
        assert {"uuid", "title"} <= batch.keys() <= BATCH_KEYS and set(batch["allowedWorkerTypes"]) <= WORKER_TYPES
    return study, assets


@dataclass
class Run:
    id: int
    worker: int
    worker_type: str
    parameters: dict
    state: str = "STARTED"
    uuid: str = field(default_factory=lambda: str(uuid.uuid4()))
    data: dict = field(default_factory=dict)  # of each component result, by its id


def write_results(path, runs):
    """Export as a results archive or, to a .txt file, as plain text."""
    if path.suffix == ".txt":
        path.write_bytes(b"".join(data + b"\n" for run in runs for data in run.data.values() if data))
        return path
    described = [{"id": run.id, "studyState": run.state, "urlQueryParameters": run.parameters} for run in runs]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for run in runs:
            for result, data in run.data.items():
                archive.writestr(f"study_result_{run.id}/comp-result_{result}/data.txt", data)
        archive.writestr("/metadata.json", json.dumps({"data": [{"studyResults": described}]}))
    return path


class StandIn:
    def __init__(self, archive):
        self.study, self.assets = imported(archive)
        self.component = self.study["componentList"][0]
        self.runs, self.batch, self.version = [], {}, 1
        self.results_fail = None  # "before" or "after" they are stored, as when a connection drops
        self.before_a_change = lambda: None  # to the batch session, where a test may get in first
        self._ids, self._lock = count(1), threading.Lock()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                cookies = {name: one.value for name, one in SimpleCookie(self.headers.get("Cookie", "")).items()}
                with stand_in._lock:
                    status, content, headers = stand_in._answer(urlsplit(self.path), body, cookies)
                self.send_response(status)
                for name, value in [*headers, ("Content-Length", len(content))]:
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a page that is closed hangs up
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def link(self, worker_type="GeneralMultiple", query=""):
        return f"{self.address}/publix/{worker_type}?{query}"

    def export(self, path):
        with self._lock:
            return write_results(path, self.runs)

    def _answer(self, url, body, cookies):
        match url.path.split("/")[1:]:
            case ["publix", worker_type]:
                return self._start(worker_type, dict(parse_qsl(url.query)), cookies)
            case ["publix", run_uuid, *rest]:
                run = next((run for run in self.runs if run.uuid == run_uuid), None)
                if not run or run.state not in ("PRE", "STARTED"):
                    return 403, b"This study run is over.", []
                return self._in_a_run(run, rest, body, cookies)
        return 404, b"", []

    def _start(self, worker_type, parameters, cookies):
        if worker_type not in self.study["batchList"][0]["allowedWorkerTypes"]:
            return 403, b"This worker type is not allowed.", []
        is_single, own = worker_type.endswith("Single"), [run for run in self.runs if run.worker_type == worker_type]
        if worker_type == "GeneralSingle":
            own = [run for run in own if str(run.worker) == cookies.get("worker")]
        earlier = own[-1] if own and worker_type != "GeneralMultiple" else None
        if is_single and earlier and earlier.state != "PRE":
            return 403, b"Study can be done only once.", []
        if not (run := earlier if is_single else None):
            run = Run(next(self._ids), earlier.worker if earlier else next(self._ids), worker_type, parameters)
            run.state = "PRE" if is_single and self.study.get("allowPreview") else "STARTED"
            self.runs.append(run)
        run.parameters = parameters
        headers = [("Location", f"/publix/{run.uuid}/{self.component['uuid']}/start")]
        return 303, b"", [*headers, *(("Set-Cookie", f"{one}; Path=/") for one in ("run=1", f"worker={run.worker}"))]

    def _in_a_run(self, run, path, body, cookies):
        match path:
            case ["batch"]:
                taken = False
                if body:
                    self.before_a_change()
                    if taken := (change := json.loads(body))["version"] == self.version:
                        self.batch[change["name"]], self.version = change["value"], self.version + 1
                return _json({"batch": self.batch, "version": self.version, "taken": taken})
            case ["end"]:
                run.state = "FINISHED"
                return _json({})
            case [_, "start"]:
                if run.data and not (self.component["reloadable"] or run.state == "PRE"):
                    run.state = "FAIL"
                    return 403, b"It is not allowed to reload this component.", []
                run.data[next(self._ids)] = b""
                return 200, self.assets[self.component["htmlFilePath"]], [("Content-Type", "text/html; charset=utf-8")]
            case [_, "jatos.js"]:
                return 200, LIBRARY.read_bytes(), [("Content-Type", "text/javascript")]
            case [_, "initData"]:
                ids = {"workerId": str(run.worker), "studyResultId": str(run.id), "studyResultUuid": run.uuid}
                return _json(ids | {"workerType": run.worker_type, "urlQueryParameters": run.parameters})
            case [_, "resultData"]:
                current = max(run.data)  # whichever tab sent it
                if len(run.data[current]) + len(body) > MOST_RESULT_BYTES:
                    return 413, b"", []
                if self.results_fail != "before":
                    run.data[current] += body
                return (503, b"", []) if self.results_fail else _json({})
        if "run" not in cookies:
            return 403, b"", []
        if (name := "/".join(path[1:])) not in self.assets:
            return 404, b"", []
        kind = "text/javascript" if name.endswith(".js") else mimetypes.guess_type(name)[0]
        return 200, self.assets[name], [("Content-Type", kind), ("Cache-Control", "private")]


def _json(value):
    return 200, json.dumps(value).encode(), [("Content-Type", "application/json")]
