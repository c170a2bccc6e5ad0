"""A mock of GitHub and GitLab on loopback, for the real `gh` and `glab`.

It is their HTTPS proxy and answers for every server itself, so that nothing else can be reached.
"""

import json
import os
import re
import shutil
import ssl
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
import trustme

PROGRAMS = {"github": "gh", "gitlab": "glab"}
QUIET = {
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_NO_EXTENSION_UPDATE_NOTIFIER": "1",
    "GH_TELEMETRY": "false",
    "GLAB_CHECK_UPDATE": "false",
    "GLAB_SEND_TELEMETRY": "false",
}


@dataclass
class Request:
    project: str
    head: str
    base: str = "main"
    title: str = "Theirs"
    body: str = ""
    draft: bool = False
    fork: bool = False
    state: str = "open"


class Mock(ThreadingHTTPServer):
    def __init__(self, context):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.context, self.requests, self.servers, self.writes, self.refusal = context, [], set(), 0, None

    def numbered(self, project, head=None):
        found = enumerate(self.requests, 1)
        return [(n, each) for n, each in found if each.project == project and head in (None, each.head)][::-1]

    def github(self, server, query, variables):
        given, name = variables.get("input"), variables.get("repo") or variables.get("name")
        project = f"{variables.get('owner')}/{name}"

        def node(number, request):
            return {
                "id": str(number),
                "number": number,
                "url": f"https://{server}/{request.project}/pull/{number}",
                "state": request.state.upper(),
                "isDraft": request.draft,
                "isCrossRepository": request.fork,
                "body": request.body,
                "headRefName": request.head,
                "baseRefName": request.base,
            }

        if "createPullRequest" in query:
            words = (given[key] for key in ("repositoryId", "headRefName", "baseRefName", "title", "body", "draft"))
            self.requests.append(Request(*words))
            made = node(len(self.requests), self.requests[-1])
            return {"createPullRequest": {"pullRequest": {"id": made["id"], "url": made["url"]}}}
        if given:
            request = self.requests[int(given["pullRequestId"]) - 1]
            request.body = given.get("body", request.body)
            request.draft = "ToDraft" in query or (request.draft and "ReadyForReview" not in query)
            return {}
        if "pullRequests(" in query:
            head = variables.get("headBranch") or variables["headRefName"]
            states = variables.get("state") or variables["states"]
            found = [node(*each) for each in self.numbered(project, head) if each[1].state.upper() in states]
            return {"repository": {"pullRequests": {"nodes": found}}}
        if "PullRequestByNumber" in query:
            number = variables["pr_number"]
            return {"repository": {"pullRequest": node(number, dict(self.numbered(project))[number])}}
        if "RepositoryInfo" in query:
            owner = {"login": variables["owner"]}
            facts = {"id": project, "name": variables["name"], "owner": owner, "defaultBranchRef": {"name": "main"}}
            return {"repository": facts}
        return {}

    def gitlab(self, server, method, path, given):
        project, rest = re.fullmatch(r"/api/v4/projects/([^/]+)(.*)", path).groups()
        project = unquote(project)

        def node(number, request):
            return {
                "id": number,
                "iid": number,
                "web_url": f"https://{server}/{project}/-/merge_requests/{number}",
                "state": request.state.replace("open", "opened"),
                "draft": request.draft,
                "title": request.title,
                "description": request.body,
                "source_project_id": 1 + request.fork,
                "target_project_id": 1,
            }

        if not rest:
            return {
                "id": 1,
                "path_with_namespace": project,
                "default_branch": "main",
                "merge_requests_enabled": True,
                "merge_requests_access_level": "enabled",
                "ssh_url_to_repo": f"git@{server}:{project}.git",
                "http_url_to_repo": f"https://{server}/{project}.git",
            }
        if (method, rest) == ("GET", "/merge_requests"):
            found = (node(*each) for each in self.numbered(project, given["source_branch"]))
            return [each for each in found if given.get("state", "all") in ("all", each["state"])]
        if method == "POST":
            self.requests.append(Request(project, given["source_branch"], given["target_branch"]))
        number = len(self.requests) if method == "POST" else int(rest.split("/")[2])
        request = dict(self.numbered(project))[number]
        request.title, request.body = given.get("title", request.title), given.get("description", request.body)
        request.draft = request.title.startswith("Draft:")
        return node(number, request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.server.servers.add(self.path.removesuffix(":443"))
        self.send_response(200)
        self.end_headers()
        with self.server.context.wrap_socket(self.connection, server_side=True) as secure:
            _Handler(secure, self.client_address, self.server)
        self.close_connection = True

    def do_GET(self):
        mock, server, url = self.server, self.headers["Host"], urlsplit(self.path)
        given = dict(parse_qsl(url.query)) | json.loads(
            self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}"
        )
        if mock.refusal:
            answer = {"message": mock.refusal}
        elif url.path == "/api/graphql":
            mock.writes += given["query"].lstrip().startswith("mutation")
            answer = {"data": mock.github(server, given["query"], given.get("variables") or {})}
        elif url.path == "/api/v3/meta":
            answer = {"installed_version": "3.17.0"}
        else:
            mock.writes += self.command != "GET"
            answer = mock.gitlab(server, self.command, url.path, given)
        data = json.dumps(answer).encode()
        self.send_response(401 if mock.refusal else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def mock_host(kind, folder, monkeypatch):
    """Serves `KIND.invalid`. The program gets a configuration of its own, and made-up tokens."""
    if not shutil.which(PROGRAMS[kind]) or sys.platform != "linux":  # elsewhere, Go does not read SSL_CERT_FILE
        pytest.skip(f"this needs {PROGRAMS[kind]}, on Linux")
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(f"{kind}.invalid").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    for name in [name for name in os.environ if re.match(r"(?i)GH_|GITHUB_|GLAB_|GITLAB_|GL_|\w+_PROXY$", name)]:
        monkeypatch.delenv(name)
    with Mock(context) as mock:
        variables = {
            **dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), f"http://127.0.0.1:{mock.server_port}"),
            **dict.fromkeys(("GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"), "made-up"),
            **{
                name: folder / name for name in ("GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME")
            },
            "GH_HOST": "github.invalid",
            "GITLAB_HOST": "gitlab.invalid",
            "SSL_CERT_FILE": folder / "authority.pem",
        }
        for name, value in (QUIET | variables).items():
            monkeypatch.setenv(name, str(value))
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield mock
        finally:
            mock.shutdown()
    assert {server.partition(":")[0] for server in mock.servers} <= {f"{kind}.invalid"}
