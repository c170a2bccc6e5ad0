"""The functions that stand in for Apex's `amp`, on `torch.autocast` and `torch.amp.GradScaler`.

Each keeps the contract of Apex's, so the code around it, wherever it clips gradients or steps, can stay as it is.
"""

INITIALIZE = '''
    def use_mixed_precision(models, optimizers=None, enabled=True, opt_level='O1', **apex_options):
        """On a GPU, run each model under autocast, with float32 outputs, and give each optimizer a scaler."""
        enabled = enabled and opt_level != 'O0' and torch.cuda.is_available()
        state = threading.local()

        def enter(model, inputs):
            vars(state).setdefault('regions', []).append(torch.autocast('cuda'))
            state.regions[-1].__enter__()

        def leave(model, inputs, outputs):
            state.regions.pop().__exit__(None, None, None)
            is_half = lambda it: getattr(it, 'dtype', None) is torch.float16
            return torch.utils._pytree.tree_map(lambda it: it.float() if is_half(it) else it, outputs)

        for model in (models if isinstance(models, list) else [models]) * enabled:
            model.register_forward_pre_hook(enter)
            model.register_forward_hook(leave, always_call=True)
        if optimizers is None:
            return models
        for optimizer in optimizers if isinstance(optimizers, list) else [optimizers]:
            optimizer.scaler = torch.amp.GradScaler('cuda', enabled=enabled)
        return models, optimizers
'''

SCALE_LOSS = '''
    @contextlib.contextmanager
    def scale_loss(loss, optimizers, **apex_options):
        """Scale the loss for backward. Afterwards the gradients are unscaled, or dropped if they overflowed."""
        optimizers = optimizers if isinstance(optimizers, list) else [optimizers]
        scaler = optimizers[0].scaler
        if not scaler.is_enabled():
            yield loss
            return
        scale = scaler.get_scale()
        for parameter in (it for each in optimizers for group in each.param_groups for it in group['params']):
            if parameter.grad is not None:
                parameter.grad *= scale
        yield scaler.scale(loss)
        for optimizer in optimizers:
            scaler.unscale_(optimizer)
        scaler.update()
        for optimizer in optimizers if scaler.get_scale() < scale else []:
            optimizer.zero_grad(set_to_none=True)
'''
