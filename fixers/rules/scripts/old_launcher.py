import re
from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark, Splice
from fixers.requirements.commands import GAP, SCRIPTS, is_comment, words_after

_LAUNCH = re.compile(rf"(?P<python>(?<![\w/.$-])python3?{GAP})?-m{GAP}torch\.distributed\.(?P<name>launch)\b")
_OPTION = re.compile(r"""['"]--local[_-]rank""")
_DECLARATION = re.compile(rf"""\b(?:add_argument|add_option|option)\(\s*(?={_OPTION.pattern})(?:[^()]|\([^()]*\))*""")


class OldLauncher(FileRule):
    """Start several processes with `torchrun`, where the script can take its rank from there.

    `torch.distributed.launch` is deprecated. It passes the rank as an option, and `torchrun` only sets `LOCAL_RANK`, so
    a script that does not read that variable would run every process with one rank.
    """

    name = "old-launcher"
    files = SCRIPTS
    example_files = ("train.sh", "train.py")
    before = "python -m torch.distributed.launch --nproc_per_node=8 --use_env train.py"
    after = "torchrun --nproc_per_node=8 train.py"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        for path, text in texts.items():
            for found in (each for each in _LAUNCH.finditer(text) if not is_comment(text, each.start())):
                yield _launch(path, found, port)


def _launch(path: str, found: re.Match[str], port: PortedCode) -> Remark:
    words = list(words_after(found.string, found.end()))
    script = next((word for word in words if word["whole"].strip("'\"").endswith(".py")), None)
    own = words[: words.index(script)] if script else words
    flags = [Splice(*word.span(), "") for word in own if word["whole"] in ("--use_env", "--use-env")]
    code = port.source_called(script["whole"]) if script else None
    if flags or (code is not None and _reads_the_variable(code, port)):
        new = Splice(*found.span(), "torchrun") if found["python"] else Splice(*found.span("name"), "run")
        return Remark("fixed", "torch.distributed.launch is deprecated.", path, found.start(), [new, *flags])
    sources = [text for text in port.sources.values() if _OPTION.search(text)]
    works = sources and all("--local-rank" in text for text in sources)
    doubt = "" if works else ", and now passes --local-rank for --local_rank"
    message = f"torch.distributed.launch is deprecated{doubt}. Once the script reads LOCAL_RANK, use torchrun."
    return Remark("note" if works else "todo", message, path, found.start())


def _reads_the_variable(script: str, port: PortedCode) -> bool:
    """Or needs no rank. Any file may declare the option, and without that default it would give a wrong rank."""
    texts = port.sources.values()
    if any(_OPTION.search(_DECLARATION.sub(lambda it: "" if "LOCAL_RANK" in it[0] else it[0], text)) for text in texts):
        return False
    if any(map(_OPTION.search, texts)):
        return True
    return "sys.argv" not in script and not any(re.search(r"\.local_rank\b|['\"]local_rank", text) for text in texts)
