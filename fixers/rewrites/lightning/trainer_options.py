"""Functions that a project gets where the Trainer's options are only known when it runs."""

from collections.abc import Collection, Iterator

from fixers.context import Context
from fixers.queries.lightning import TRAINERS, places_naming
from fixers.releases.interfaces.signatures import NOT_LITERAL, Signature
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

TRANSLATED = ("gpus", "distributed_backend", "resume_from_checkpoint", "replace_sampler_ddp", "checkpoint_callback")
"""The old options that `make_trainer` takes."""
_FOR_DISPLAY = ("progress_bar_refresh_rate", "weights_summary", "flush_logs_every_n_steps")
"""It passes over these."""
_OBJECTS = ("callbacks", "plugins")

MAKE_TRAINER = '''
    def make_trainer(args=None, **options):
        """A Trainer from the options of Lightning 1, given by keyword or in a namespace."""
        for name in 'truncated_bptt_steps', 'stochastic_weight_avg', 'auto_lr_find', 'auto_scale_batch_size':
            if getattr(args, name, None):
                raise ValueError(f'The Trainer no longer has {name}.')
        old = ['gpus', 'distributed_backend', 'resume_from_checkpoint', 'replace_sampler_ddp', 'checkpoint_callback']
        given = {name: getattr(args, name, None) for name in [*inspect.signature(ROOT.Trainer).parameters, *old]}
        options = {name: value for name, value in {**given, **options}.items() if value is not None}
        gpus, backend, checkpoint, sampler, saver = (options.pop(name, None) for name in old)
        for name in 'progress_bar_refresh_rate', 'weights_summary', 'flush_logs_every_n_steps':
            options.pop(name, None)
        if isinstance(saver, ROOT.Callback):
            options['callbacks'] = [*options.get('callbacks', []), saver]
        options.setdefault('enable_checkpointing', saver is not False)
        if str(options.get('accelerator')).startswith(('ddp', 'dp')):
            backend = options.pop('accelerator')
        strategy = options.pop('strategy', backend) or 'auto'
        options['strategy'] = 'ddp_find_unused_parameters_true' if strategy == 'ddp' else strategy
        if gpus or not options.keys() & {'accelerator', 'devices'}:
            options.update(accelerator='gpu' if gpus else 'cpu', devices=gpus or 1)
        options.setdefault('use_distributed_sampler', sampler is not False)
        trainer = ROOT.Trainer(**options)
        if checkpoint:
            trainer.fit = functools.partial(trainer.fit, ckpt_path=checkpoint)
        return trainer
'''

_ADD_ARGUMENTS = '''
    def add_trainer_arguments(parser):
        """Give the parser the options of the Trainer, as Lightning 1 did."""

        def parse(text):
            try:
                return text if ',' in text else ast.literal_eval(text.capitalize())
            except (ValueError, SyntaxError):
                return text

        defaults = {
            OPTIONS
        }
        group = parser.add_argument_group('Trainer')
        for name, default in defaults.items():
            group.add_argument('--' + name, type=parse, default=default, nargs='?', const=True)
        return parser
'''


def _signatures(context: Context) -> tuple[list[Signature], Signature]:
    """Those of the project's time, oldest first, and today's."""
    entry = context.interfaces.entry("pytorch_lightning.Trainer")
    assert entry
    first, last = entry.around(*context.dating.releases(entry.package))
    *olds, (_, today) = entry.signatures.items()
    having = [(index, it) for index, it in olds if "gpus" in it.defaults]
    earlier = [it for index, it in having if index <= first][-1:]
    return [*earlier, *(it for index, it in having if first < index <= last)] or [having[0][1]], today


def lost_but_named(context: Context, but: Collection[str] = _FOR_DISPLAY) -> Iterator[str]:
    """The options of the project's time that it names, and that neither today's Trainer nor `make_trainer` takes."""
    olds, today = _signatures(context)
    for name in dict.fromkeys(name for old in olds for name in old.defaults):
        if name not in (*today.defaults, *TRANSLATED, *but) and not all(
            _is_ported(it, context) for it in places_naming(name, context)
        ):
            yield name


def _is_ported(place: Node, context: Context) -> bool:
    """A keyword of the Trainer itself gets an edit or a to-do of its own."""
    call = place.parent if isinstance(place, n.Argument) else None
    return isinstance(call, n.Call) and (context.name(call.func) or "").startswith(TRAINERS)


def add_arguments(context: Context) -> str:
    """With the old defaults, which the project may read. What it adds to a parser itself is left out."""
    olds, today = _signatures(context)
    wanted = {*today.defaults, *TRANSLATED, *lost_but_named(context, ())}.difference(_OBJECTS)
    defaults = {name: default for old in reversed(olds) for name, default in old.defaults.items() if name in wanted}
    lines = [""]
    for name, default in sorted(defaults.items()):
        if not any(isinstance(it, n.String) and _is_added(it) for it in places_naming(name, context)):
            item = f"'{name}': {None if default == NOT_LITERAL else default},"
            lines[-1:] = [f"{lines[-1]} {item}".strip()] if len(lines[-1] + item) < 90 else [lines[-1], item]
    return _ADD_ARGUMENTS.replace("OPTIONS", ("\n" + " " * 12).join(lines))


def _is_added(option: n.String) -> bool:
    call = option.enclosing(n.Call)
    return bool(call and call.method == "add_argument" and option in call.args)
