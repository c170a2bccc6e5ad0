"""Stands in for `gh` and `glab`, by the name under which it is run. It knows only options that their manuals list."""

import json
import os
import sys

MANUALS = {
    "gh pr list": "--head= --state= --json= --repo=",
    "gh pr create": "--head= --base= --title= --body-file= --draft --repo=",
    "gh pr edit": "--body-file= --repo=",
    "gh pr ready": "--undo --repo=",
    "glab mr list": "--source-branch= --output= --repo=",
    "glab mr create": "--source-branch= --target-branch= --title= --description= --draft --yes --repo=",
    "glab mr update": "--description= --draft --ready --yes --repo=",
}


def listed(program, number, request):
    url, draft, body = f"https://example.org/{number}", request["draft"], request["body"]
    if program == "gh":
        return {"number": number, "url": url, "isDraft": draft, "body": body, "isCrossRepository": request["fork"]}
    projects = {"source_project_id": 1 + request["fork"], "target_project_id": 1}
    return {"iid": number, "web_url": url, "draft": draft, "description": body, **projects}


def answer(state, program, group, verb, *words):
    known = MANUALS[f"{program} {group} {verb}"].split()
    given = {name + equals: value for name, equals, value in (word.partition("=") for word in words if word[0] == "-")}
    assert set(given) <= set(known), given
    state["calls"].append(verb)
    requests, head = state["requests"], given.get("--head=") or given.get("--source-branch=")
    body = sys.stdin.read() if given.get("--body-file=") == "-" else given.get("--description=")
    if verb == "list":
        return json.dumps([listed(program, n, each) for n, each in enumerate(requests, 1) if each["head"] == head])
    if verb == "create":
        base = given.get("--base=") or given.get("--target-branch=")
        request = {"head": head, "base": base, "title": given["--title="], "repo": given.get("--repo=")}
        requests.append(request | {"body": body, "draft": "--draft" in given, "fork": False})
        return f"Creating a request\nhttps://example.org/{len(requests)}"
    request = requests[int(words[0]) - 1]
    request |= {"body": body} if body else {"draft": "--undo" in given or "--draft" in given}
    return ""


def main():
    folder, program = os.path.split(sys.argv[0])
    with open(f"{folder}/state.json") as stream:
        state = json.load(stream)
    if state.get("refusal"):
        sys.exit(state["refusal"])
    print(answer(state, program, *sys.argv[1:]))
    with open(f"{folder}/state.json", "w") as stream:
        json.dump(state, stream)


if __name__ == "__main__":
    main()
