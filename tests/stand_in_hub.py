"""A Hub on 127.0.0.1 with the routes that the real client uses to push and to download."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from huggingface_hub import ModelCard

USER = "ann"
TOKEN, READ_TOKEN = "hf_" + "w" * 34, "hf_" + "r" * 34


@dataclass
class Repo:
    private: bool
    revisions: dict = field(default_factory=lambda: {"main": {".gitattributes": b""}})

    @property
    def files(self):
        return self.revisions["main"]

    def at(self, revision):
        by_hash = (files for files in self.revisions.values() if commit_hash(files) == revision)
        return self.revisions.get(revision, next(by_hash, None))


def commit_hash(files):
    return hashlib.sha1(b"".join(name.encode() + files[name] for name in sorted(files))).hexdigest()


class StandInHub(ThreadingHTTPServer):
    """`received` has every request's body, and every file decoded, for tests of what must never arrive."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.received, self.commits = {}, [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def saw(self, text):
        return any(text.encode() in body for body in self.received)


def _error(status, code):
    return status, {"error": code}, {"X-Error-Code": code}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(self.body)
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        status, content, *headers = self.route(urlsplit(self.path).path)
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_HEAD = do_POST = do_GET

    def route(self, path):
        if path == "/api/validate-yaml":
            ModelCard(json.loads(self.body)["content"])
            return 200, {}
        if path == "/api/repos/create":
            return self.create(json.loads(self.body))
        match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/([^/]+)(?:/([^/]+)(?:/(.+))?)?)?", path)
        name, action, revision, file = (part and unquote(part) for part in match.groups()) if match else [None] * 4
        repo = self.server.repos.get(name)
        if repo is None or (repo.private and self.token not in (TOKEN, READ_TOKEN)):
            return _error(404, "RepoNotFound")
        if (self.command == "POST" or action == "auth-check") and self.token != TOKEN:
            return _error(403, "Forbidden")
        if action == "branch":
            repo.revisions[revision] = dict(repo.files)
        if action in ("branch", "auth-check"):
            return 200, {}
        if (files := repo.at(revision or "main")) is None:
            return _error(404, "RevisionNotFound")
        if action == "commit":
            return self.commit(name, repo, revision)
        return self.read(name, repo, files, action, file)

    def create(self, asked):
        if self.token != TOKEN:
            return _error(403 if self.token == READ_TOKEN else 401, "Unauthorized")
        name = f"{asked['organization'] or USER}/{asked['name']}"
        status = 409 if name in self.server.repos else 200
        # As on the Hub, a new repo is public unless asked otherwise, and one that exists stays as it is.
        self.server.repos.setdefault(name, Repo(private=asked.get("visibility") == "private"))
        return status, {"url": f"{self.server.url}/{name}"}

    def read(self, name, repo, files, action, file):
        if action == "preupload":
            asked = json.loads(self.body)["files"]
            return 200, {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in asked]}
        if action == "tree":
            entries = [{"type": "file", "path": path, "size": len(files[path]), "oid": "0"} for path in files]
            return _error(404, "EntryNotFound") if file else (200, entries)
        if action == "resolve":
            if file not in files:
                return _error(404, "EntryNotFound")
            etag = hashlib.sha1(files[file]).hexdigest()
            return 200, files[file], {"ETag": f'"{etag}"', "X-Repo-Commit": commit_hash(files)}
        siblings = [{"rfilename": path} for path in files]
        return 200, {"id": name, "private": repo.private, "sha": commit_hash(files), "siblings": siblings}

    def commit(self, name, repo, revision):
        files, answer = dict(repo.revisions[revision]), {}
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = content = base64.b64decode(line["value"]["content"])
                self.server.received.append(content)
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
        if "create_pr" in parse_qs(urlsplit(self.path).query):
            revision, answer = "refs/pr/1", {"pullRequestUrl": f"{self.server.url}/{name}/discussions/1"}
        repo.revisions[revision] = files
        self.server.commits.append(name)
        oid = commit_hash(files)
        return 200, {"commitUrl": f"{self.server.url}/{name}/commit/{oid}", "commitOid": oid, **answer}
