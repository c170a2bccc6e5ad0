from fixers.bases.library import LibraryNames, proposals
from fixers.bases.table import Advice, Inline, Move
from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries import bindings
from fixers.queries.library import will_meet
from fixers.queries.uses import call_of
from fixers.rewrites.definitions import use_helper
from fixers.rewrites.rows import written_out
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ADAMW = ("transformers.AdamW", "transformers.optimization.AdamW")
_OLD_DEFAULTS = ((3, "eps", "1e-6"), (4, "weight_decay", "0.0"))
_FOR_IMAGES = "Beit CLIP ConvNext DPT DeiT Detr ImageGPT MaskFormer OwlViT Segformer ViT VideoMAE Vilt Yolos"
_MODELS = "albert auto bart bert distilbert electra gpt2 openai roberta t5 xlm xlm_roberta xlnet"
_ONCE_IN_BERT = {"BertLayerNorm": "torch.nn.LayerNorm", "gelu": "torch.nn.functional.gelu"}
_LINEAR = "transformers.get_linear_schedule_with_warmup($optimizer, $warmup_steps, $t_total)"
_FILTERING = """
    def top_k_top_p_filtering(logits, top_k=0, top_p=1.0, filter_value=-float('inf'), min_tokens_to_keep=1):
        if top_k > 0:
            logits = transformers.TopKLogitsWarper(top_k, filter_value, min_tokens_to_keep)(None, logits)
        if 0 <= top_p <= 1.0:
            logits = transformers.TopPLogitsWarper(top_p, min_tokens_to_keep=min_tokens_to_keep)(None, logits)
        return logits
"""
_UNCORRECTED = '''
    class PlainAdamW(torch.optim.Optimizer):
        """AdamW that can leave out the bias correction, as BERT's training did."""

        def __init__(self, params, lr=1e-3, betas=(0.9, 0.999), eps=1e-6, weight_decay=0.0, correct_bias=True):
            options = dict(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, correct_bias=correct_bias)
            super().__init__(params, options)

        def step(self, closure=None):
            loss = closure and closure()
            for group, p in ((group, p) for group in self.param_groups for p in group['params'] if p.grad is not None):
                state, (first, second), rate = self.state[p], group['betas'], group['lr']
                if not state:
                    state.update(step=0, exp_avg=torch.zeros_like(p), exp_avg_sq=torch.zeros_like(p))
                state['step'] += 1
                state['exp_avg'].lerp_(p.grad, 1 - first)
                state['exp_avg_sq'].lerp_(p.grad**2, 1 - second)
                if group['correct_bias']:
                    rate *= (1 - second ** state['step']) ** 0.5 / (1 - first ** state['step'])
                p.data.addcdiv_(state['exp_avg'], state['exp_avg_sq'].sqrt() + group['eps'], value=-rate)
                p.data.mul_(1 - group['lr'] * group['weight_decay'])
            return loss
'''


class TransformersNames(LibraryNames):
    """Replace the names that transformers moved or removed, and its AdamW by torch's.

    That AdamW had `eps=1e-6` and no weight decay, where torch's has 1e-8 and 0.01, so the port states both. It added
    `eps` before the bias correction, which makes its first steps smaller where gradients are tiny.
    """

    name = "transformers-names"
    change = "transformers-names-removed"
    example_era = ((1, 8), (3, 8))
    before = "from transformers import AdamW\noptimizer = AdamW(model.parameters(), lr=2e-5)"
    after = "from torch.optim import AdamW\noptimizer = AdamW(model.parameters(), lr=2e-5, eps=1e-6, weight_decay=0.0)"
    helpers = {f"transformers.{path}top_k_top_p_filtering": _FILTERING for path in ("", "generation_utils.")}
    rows = {
        **dict.fromkeys(_ADAMW, Move("torch.optim.AdamW")),
        **{
            f"transformers.{it}FeatureExtractor": Move(f"transformers.{it}ImageProcessor") for it in _FOR_IMAGES.split()
        },
        **{
            f"transformers.{kind}_{model}": Move(f"transformers.models.{model}.{kind}_{model}")
            for kind in ("modeling", "configuration", "tokenization")
            for model in _MODELS.split()
        },
        **{
            f"transformers.{path}WarmupLinearSchedule": Inline("optimizer warmup_steps t_total", _LINEAR)
            for path in ("", "optimization.")
        },
        **{
            f"transformers.{path}modeling_bert.{name}": Move(home)
            for name, home in _ONCE_IN_BERT.items()
            for path in ("", "models.bert.")
        },
        **{
            f"transformers.{path}tokenization_bert.{name}": Move(
                f"transformers.models.bert.tokenization_bert_legacy.{name}"
            )
            for name in ("whitespace_tokenize", "BasicTokenizer", "WordpieceTokenizer")
            for path in ("", "models.bert.")
        },
        "transformers.AutoModelForVision2Seq": Move("transformers.AutoModelForImageTextToText"),
        "transformers.AutoModelWithLMHead": Advice(
            "Use AutoModelForCausalLM, AutoModelForMaskedLM or AutoModelForSeq2SeqLM, by the kind of model."
        ),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        moved, call = super().transform(node, context), call_of(node)
        if context.name(node) not in _ADAMW or isinstance(node, n.Alias) or not will_meet(self.change, context):
            return moved
        found = proposals(moved)
        if call and (bias := call.arg(5, "correct_bias")) and written_out(bias, context) != "True":
            message = "torch's AdamW always corrects the bias, so a small class in this file does what this one did."
            return fixed(message, use_helper(_UNCORRECTED, node, context))
        if call:
            return [*found, *_old_defaults(call, context)]
        handed_on = isinstance(node.parent, n.Argument | n.Pair | n.Assign | n.Return | n.IfExp)
        plain = (
            isinstance(node.parent, n.Argument)
            and node.parent.parent
            and node.parent.parent.text.startswith(("print", "isinstance"))
        )
        if handed_on and not plain and bindings.spells_outside_name(node, context):
            found.append(todo("Where this is called, give eps=1e-6 and weight_decay=0.0 unless they are set."))
        return found


def _old_defaults(call: n.Call, context: Context) -> list[Proposal]:
    edit, bias = context.edit, call.argument(5, "correct_bias")
    lacking = [f"{name}={value}" for position, name, value in _OLD_DEFAULTS if not call.argument(position, name)]
    if lacking and call.starred:
        return [todo(f"Give {' and '.join(lacking)}, the old defaults, unless these arguments set them.")]
    dropped = [it for it in call.arguments if it is bias or it.label == "no_deprecation_warning"]
    edits = [*edit.remove_items(call, dropped), *([edit.add_argument(call, ", ".join(lacking))] if lacking else [])]
    differs = note(
        "torch's AdamW adds eps after the bias correction, so the first steps differ where gradients are tiny."
    )
    return [fixed("State the defaults of transformers' AdamW.", edits), differs] if edits else [differs]
