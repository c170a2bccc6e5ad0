from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.arguments import bind_values
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_BACKENDS = {
    "enable_flash": "FLASH_ATTENTION",
    "enable_math": "MATH",
    "enable_mem_efficient": "EFFICIENT_ATTENTION",
    "enable_cudnn": "CUDNN_ATTENTION",
}


class SdpKernel(Rule):
    """Choose the kernels of attention with `sdpa_kernel`.

    `sdp_kernel` warns. It took a flag for each kernel, and its successor takes a list of those that are allowed. Code
    from before cuDNN's kernel does not get that one.
    """

    name = "sdp-kernel"
    calls = ("torch.backends.cuda.sdp_kernel",)
    example_era = ((2, 0), (3, 9))
    before = "plain = torch.backends.cuda.sdp_kernel(enable_flash=False, enable_mem_efficient=False)"
    after = "from torch.nn.attention import SDPBackend, sdpa_kernel\nplain = sdpa_kernel([SDPBackend.MATH])"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if not context.target_has("sdp-kernel-deprecated"):
            return None
        given = bind_values(call, " ".join(_BACKENDS))
        if given is None:
            return todo(
                "sdp_kernel is deprecated, and it is not known which flags these arguments set. "
                "Pass torch.nn.attention.sdpa_kernel a list of the SDPBackend values that they allow."
            )
        older = context.predates("sdp-kernel-deprecated").surely
        flags = dict.fromkeys(_BACKENDS, "True") | {"enable_cudnn": str(not older)}
        flags |= {name: value.text for name, value in given.items()}
        always = [f"$kind.{_BACKENDS[name]}" for name, text in flags.items() if text == "True"]
        perhaps = [name for name, text in flags.items() if text not in ("True", "False")]
        items = [*always, *(f"*([$kind.{_BACKENDS[name]}] if ${name} else [])" for name in perhaps)]
        spelling = context.edit.spelling(call)
        kind, choose = (spelling.spell(f"torch.nn.attention.{it}", call, True) for it in ("SDPBackend", "sdpa_kernel"))
        written = context.edit.replace(call, f"$choose([{', '.join(items)}])", kind=kind, choose=choose, **given)
        return fixed("Use sdpa_kernel.", written)
