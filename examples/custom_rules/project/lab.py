"""A lab's helper, as one wrote it for PyTorch 0.3."""


def to_np(variable):
    return variable.data.cpu().numpy()
