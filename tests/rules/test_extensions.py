"""C++ and CUDA extensions: what is ported, what is left, and that the port builds."""

import importlib.util
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from fixers.native.code import live_code
from tests.support.repositories import write
from tests.support.rewriting import rewrite_whole
from tests.support.running import run_script

FIXTURE = Path(__file__).parent.parent / "fixtures" / "extension"
ATEN, CONTEXT = "#include <ATen/ATen.h>\n", "#include <ATen/cuda/CUDAContext.h>\n"


def ported(text, path="op.cu", status="todo", **others):
    texts, said = rewrite_whole({path: text, "main.py": "", **others}, "1.4", select=["extensions"])
    return texts[path], [message for _, found, _, message in said if found == status]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("#include <THC/THC.h>\n#include <THC/THCGeneral.h>\n#include <TH/TH.h>\n", CONTEXT),
        ('#include "THC/THCAtomics.cuh"\n', "#include <ATen/cuda/Atomic.cuh>\n"),
        (
            "#include <THC/THC.h>\n\nextern THCState *state;\n\nauto s = THCState_getCurrentStream( state );\n",
            f"{CONTEXT}\nauto s = at::cuda::getCurrentCUDAStream(  );\n",
        ),
        (
            f"#ifdef WITH_CUDA\n{CONTEXT}#endif\n{ATEN}int n = THCCeilDiv<int>(a, f(b, c));\n",
            f"#ifdef WITH_CUDA\n{CONTEXT}#endif\n{ATEN}#include <ATen/ceil_div.h>\n"
            "int n = at::ceil_div<int>(a, f(b, c));\n",
        ),
        (f'{ATEN}THError("no, (never");\n', f'{ATEN}TORCH_CHECK(false, "no, (never");\n'),
        (
            'AT_DISPATCH_ALL_TYPES_AND(at::kHalf,\n  p->type(), "a", [&] { f(x.template data<T>()); });\n',
            'AT_DISPATCH_ALL_TYPES_AND(at::kHalf,\n  p->scalar_type(), "a", [&] { f(x.template data_ptr<T>()); });\n',
        ),
        ("auto y = torch::ones({a, b}, x.type());\n", "auto y = torch::ones({a, b}, x.options());\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_is_ported_once(before, after, newline):
    assert ported(before.replace("\n", newline)) == (after.replace("\n", newline), [])
    assert ported(after) == (after, [])


@pytest.mark.parametrize(
    "text",
    [
        f'{ATEN}// AT_CHECK(x);\n/* THCudaCheck(e); */ auto s = "AT_CHECK(x)", t = R"(" x.data<int>())";',
        f"{ATEN}#if 0\nAT_CHECK(x);\n#endif\n#ifndef TORCH_CHECK\n#define TORCH_CHECK AT_CHECK\n#endif",
        f"{ATEN}#define THCCeilDiv(a, b) ((a + b - 1) / b)\nint n = THCCeilDiv(THREADS, THE_SIZE);",
        f"{ATEN}if (x.device().type() == at::kCUDA) cv::Mat m(2, 2, image.type());",
        f"{ATEN}caffe2::Tensor t; t.data<float>();",
        "auto p = blob.data<float>();",
    ],
)
def test_look_alikes_stay(text):
    assert ported(text) == (text, [])


def test_a_stand_in_counts_only_where_it_is_included():
    shim = {"inc/compat.h": "#ifndef AT_CHECK\n#define AT_CHECK TORCH_CHECK\n#endif\n"}
    assert "AT_CHECK" in ported('#include "../inc/compat.h"\nAT_CHECK(x);', **shim)[0]
    assert ported("AT_CHECK(x);", **shim)[0] == "TORCH_CHECK(x);"


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("THCState *s;\nTHCudaBlas_Sgemm(s);\nTHCudaBlas_Sgemm(s);", ["THCudaBlas_Sgemm is gone", "THCState is gone"]),
        (f'{ATEN}THArgCheck(n > 0, 1, "n is %d", n);', ["THArgCheck is gone"]),
        ("#include <THC/THC.h>\nint f(THCudaTensor *x) { THCudaTensor_size(s, x, 0); }", ["This is written for TH's"]),
        ("#include <ATen/LegacyTHFunctionsCPU.h>", ["torch no longer has"]),
        ('auto &t = x.type();\nAT_DISPATCH_ALL_TYPES(t, "f", [&] {});', ["A dispatch takes"]),
        ("auto y = torch::CUDA(at::kLong).zeros({2});", ["torch::CUDA is gone"]),
    ],
)
def test_what_is_left_is_said_once(text, starts):
    new, todos = ported(text)
    assert new == text and len(todos) == len(starts) and all(map(str.startswith, todos, starts))


def test_flags():
    old = "find_package(Torch REQUIRED)\nset(CMAKE_CXX_STANDARD 14)\n# -std=c++11\nset(F -std=gnu++1y -arch=sm_52)"
    new, todos = ported(old, "CMakeLists.txt")
    assert new == old.replace("D 14", "D 20").replace("++1y", "++20") and "sm_75" in todos[0]
    assert ported("g++ -std=c++11 render.cpp", "build.sh") == ("g++ -std=c++11 render.cpp", [])


def test_a_copy_of_nms_is_named_with_its_own_differences():
    kernel = "__global__ void nms_kernel(int n) { float w = max(right - left%s, 0.f); }"
    assert "adds 1 to widths" in ported(kernel % " + 1", status="note")[1][0]
    assert "adds 1" not in ported(kernel % "", status="note")[1][0]
    assert ported(kernel % "", "iou3d_nms.cu", "note")[1] == []


def test_live_code_keeps_every_offset_and_line():
    draw = random.Random(0)
    pieces = ['"', "'", "\\", "\n", "\r\n", "//", "/*", "*/", 'R"(', ')"', "\n#if 0\n", "\n#endif\n", "x", "#include <"]
    for _ in range(300):
        text = "".join(draw.choices(pieces, k=12))
        assert len(live_code(text)) == len(text), text


@pytest.fixture
def port(tmp_path):
    texts, said = rewrite_whole({path.name: path.read_text() for path in FIXTURE.glob("*.*")}, "1.4")
    assert {status for _, status, *_ in said} == {"fixed"}
    write(tmp_path, texts)
    return tmp_path


@pytest.mark.skipif(not (shutil.which("c++") and shutil.which("ninja")), reason="needs a C++ compiler and ninja")
def test_the_port_builds_and_computes(port):
    ran = run_script(port)
    assert ran.stdout.strip() == "[1.5, 3.5]", ran.stderr


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_cuda_port_compiles(port):
    include = Path(importlib.util.find_spec("torch").origin).parent / "include"
    if not (include / "c10/cuda/impl/cuda_cmake_macros.h").exists():
        pytest.skip("needs a torch that was built for CUDA")
    done = subprocess.run(
        ["nvcc", "-std=c++20", f"-I{include}", "-c", "fill.cu"], cwd=port, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
