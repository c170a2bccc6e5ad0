"""Table rules across files."""

import pytest

from tests.support.rewriting import rewrite
from tests.support.running import run_script


def test_names_that_one_file_hands_to_another_stay_bound(tmp_path):
    done = rewrite(
        {
            "compat.py": "from torch._six import int_classes, string_classes\nfrom torch.nn.init import constant\n",
            "main.py": "import torch\nimport compat\nfrom compat import *\n"
            "print(isinstance('a', string_classes), isinstance(1, compat.int_classes), constant(torch.ones(1), 3))\n",
        },
        "1.4",
    )
    for path, text in done.texts.items():
        (tmp_path / path).write_text(text)
    assert run_script(tmp_path) == (0, "True True tensor([3.])\n", "")


def test_star_import_of_a_removed_module_goes():
    assert rewrite("from torch._six import *\nprint(string_classes)\n", "1.4").text.strip() == "print((str, bytes))"


@pytest.mark.parametrize(
    "line", ["from torch.utils.serialization import load_lua", "from scipy.signal import cmplx_sort"]
)
def test_a_lost_name_is_imported_where_it_is_used(line):
    name = line.split()[-1]
    done = rewrite(f"{line}\nimport torch\ndef read(x):\n    return {name}(x)\n", "0.4")
    assert done.text == f"import torch\ndef read(x):\n    {line}\n    return {name}(x)\n"
    assert done.lines("todo") == [4]
    assert rewrite(done.text, "0.4").text == done.text
    needed = f"{line}\ndef read(x, how={name}):\n    return how(x)\n"
    assert rewrite(needed, "0.4").text == needed
