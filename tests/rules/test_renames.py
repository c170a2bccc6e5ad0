"""Table rules across files."""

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
