from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.library import is_guarded, will_meet
from fixers.queries.origins import calls_behind
from fixers.rewrites.rows import Advice
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_BY_CALLING = Advice("Call the tokenizer on the text, or put cls_token_id and sep_token_id around the numbers.")
_MEMBERS: dict[str, str | Advice] = {
    "max_len": "$it.model_max_length",
    "ids_to_tokens": "{number: token for token, number in $it.get_vocab().items()}",
    "additional_special_tokens": "$it.extra_special_tokens",
    "additional_special_tokens_ids": "$it.extra_special_tokens_ids",
    "build_inputs_with_special_tokens": _BY_CALLING,
    "create_token_type_ids_from_sequences": _BY_CALLING,
    "prepare_for_model": _BY_CALLING,
    "prepare_seq2seq_batch": Advice("Call the tokenizer, with the targets as `text_target`."),
    "as_target_tokenizer": Advice("Call the tokenizer, with the targets as `text_target`."),
    **dict.fromkeys(
        ("basic_tokenizer", "wordpiece_tokenizer"),
        Advice("Use BertTokenizerLegacy, of transformers.models.bert.tokenization_bert_legacy."),
    ),
}


class TransformersTokenizers(Rule):
    """Replace or report what transformers' tokenizers have lost.

    Most of them are now the kind that is written in Rust, which lacks the members of those that were written in Python.
    """

    name = "transformers-tokenizers"
    labels = tuple((n.Attribute, name) for name in _MEMBERS)
    example_era = ((1, 4), (3, 7))
    before = "import transformers\nlimit = transformers.AutoTokenizer.from_pretrained(path).max_len"
    after = before.replace("max_len", "model_max_length")

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        if is_stored(node) or not _is_tokenizer(node.value, context) or is_guarded(node, context):
            return None
        if not will_meet("transformers-names-removed", context):
            return None
        form, message = _MEMBERS[node.label], f"Today's tokenizers mostly lack `{node.label}`."
        if isinstance(form, Advice):
            return todo(f"{message} {form.text}")
        if node.label == "ids_to_tokens" and isinstance(item := node.parent, n.Subscript) and item.value is node:
            one = context.edit.replace(item, "$it.convert_ids_to_tokens(int($index))", it=node.value, index=item.index)
            return fixed(message, one)
        return fixed(message, context.edit.replace(node, form, it=node.value))


def _is_tokenizer(node: Node, context: Context) -> bool:
    names = [name for name, _ in calls_behind(node, context) if name]
    return bool(names) and all(name.startswith("transformers.") and "Tokenizer" in name for name in names)
