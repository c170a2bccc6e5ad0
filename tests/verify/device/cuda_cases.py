"""CUDA-only snippets. Run as a script, it tries each on a simulated or real device, and prints the outcomes as JSON."""

import json
import os
import sys

SET_UP = """
import contextlib, copy, io, threading
import numpy as np
import torch
import torch.nn.functional as F
import torch.utils.data
from torch import nn
from torch.autograd import Variable
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils.data import DataLoader
@contextlib.contextmanager
def default_gpu():
    torch.set_default_tensor_type('torch.cuda.FloatTensor')
    try:
        yield
    finally:
        torch.set_default_tensor_type(torch.FloatTensor)
cpu = torch.ones(2, 3)
gpu = torch.ones(2, 3).cuda()
def reloaded(value, **options):
    stream = io.BytesIO()
    torch.save(value, stream)
    stream.seek(0)
    return torch.load(stream, **options)
"""

# Each leaves in `x` a tensor that is on the GPU. They also run on old releases.
ON_GPU = [
    "x = cpu.cuda(0, non_blocking=True)",
    "x = cpu.to('cuda:0')",
    "x = cpu.to(device=torch.device('cuda'), dtype=torch.float64)",
    "x = cpu.to(gpu)",
    "x = cpu.pin_memory().to(gpu.device)",
    "x = torch.zeros(2, device='cuda')",
    "x = torch.randn_like(gpu)",
    "x = torch.tensor([1, 2], device=0)",
    "x = torch.as_tensor(np.ones(2), device='cuda')",
    "x = torch.cuda.FloatTensor(2, 3).fill_(1)",
    "x = Variable(torch.cuda.LongTensor([1, 2]))",
    "x = torch.cuda.FloatTensor(); x.resize_(2, 3).copy_(cpu); assert isinstance(x, torch.cuda.FloatTensor)",
    "x = cpu.type(torch.cuda.DoubleTensor); assert x.dtype == torch.float64",
    "x = cpu.type('torch.cuda.LongTensor')",
    "x = cpu.long().type_as(gpu)",
    "x = cpu.type(gpu.type())",
    "x = gpu.new(4).zero_() + gpu.data.new_ones(4)",
    "x = gpu * torch.tensor(2.0) + 1",
    "x = gpu[torch.LongTensor([0])][:, cpu[0] > 0]",
    "x = gpu.clone(); x[0] = cpu[0]",
    "x = gpu.max(1)[1]",
    "x = copy.deepcopy(nn.Linear(3, 1).cuda())(gpu)",
    "x = nn.DataParallel(nn.Linear(3, 1), device_ids=[0])(cpu)",
    "x = nn.parallel.data_parallel(nn.Linear(3, 1).cuda(), gpu, range(1))",
    "x = nn.LSTM(3, 2).to('cuda')(gpu[None])[0]",
    "x = pad_packed_sequence(nn.GRU(1, 2).cuda()(pack_padded_sequence(gpu[..., None], [2, 2, 1]))[0])[0]",
    "x = torch.mm(torch.sparse.FloatTensor(torch.zeros(2, 1).long(), torch.ones(1), (2, 2)).cuda(), gpu)",
    "x = reloaded(gpu)",
    "x = reloaded(cpu, map_location='cuda:0')",
    "x = reloaded(cpu, map_location=lambda storage, location: storage.cuda(0))",
    "w = gpu.clone().requires_grad_(); (w * w).sum().backward(); x = w.grad + gpu",
    "w = gpu.clone().requires_grad_(); x = torch.autograd.grad((w * w).sum(), w, create_graph=True)[0]",
    "w = gpu.clone().requires_grad_(); seen = []; w.register_hook(seen.append); w.sum().backward(); x = seen[0] * gpu",
    """
class Twice(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: 2 * x)
    backward = staticmethod(lambda ctx, grad: grad * torch.full((3,), 2.0).cuda())
w = gpu.clone().requires_grad_()
Twice.apply(w).sum().backward()
x = w.grad
""",
    """
model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout()).cuda()
for optimizer in torch.optim.Adam(model.parameters()), torch.optim.SGD(model.parameters(), 0.1, momentum=0.9):
    for step in range(2):
        F.cross_entropy(model(gpu), torch.zeros(2).long().cuda()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.load_state_dict(reloaded(optimizer.state_dict(), map_location='cpu'))
model.load_state_dict(reloaded(model.state_dict(), map_location='cpu'))
x = model[0].weight
""",
    "x = next(iter(torch.utils.data.DataLoader(cpu, shuffle=True, pin_memory=True))).cuda()",
    "made = []; t = threading.Thread(target=lambda: made.append(cpu.cuda())); t.start(); t.join(); x = made[0]",
    """
assert torch.cuda.is_available() and torch.cuda.device_count() == 1 and torch.cuda.get_device_name(0)
torch.cuda.set_device(0); torch.cuda.manual_seed_all(1); torch.cuda.empty_cache(); torch.cuda.synchronize()
start = torch.cuda.Event(enable_timing=True); start.record(); start.synchronize(); start.elapsed_time(start)
with torch.cuda.device(0), torch.cuda.stream(torch.cuda.Stream()):
    x = cpu.cuda()
""",
    """
torch.set_default_tensor_type('torch.cuda.FloatTensor')
x = torch.Tensor(2, 3).zero_() + torch.zeros(3) + nn.Linear(3, 3)(gpu)
torch.set_default_tensor_type(torch.FloatTensor)
""",
]

ON_GPU_TODAY = [
    "x = torch.rand(2, device='cuda', generator=torch.Generator(device='cuda'))",
    "x = gpu.clone().normal_(generator=torch.Generator('cuda').manual_seed(1))",
    "with default_gpu(): x = next(iter(DataLoader(gpu, shuffle=True, generator=torch.Generator('cuda'))))",
    "with torch.device('cuda'): x = torch.ones(2)",
    "x = torch.jit.trace(lambda a: a + 1, cpu)(gpu) + gpu",
    "x = nn.TransformerEncoderLayer(3, 1, 4).cuda()(gpu)",
    "import torch.utils.checkpoint as c; w = nn.Linear(3, 3).cuda(); x = c.checkpoint(w, gpu, use_reentrant=False)"
    "; x.sum().backward()",
    "with torch.autocast('cuda'): x = torch.amp.GradScaler('cuda').scale(gpu.sum())",
]

ON_CPU = [
    "x = gpu.cpu(); x.numpy()",
    "x = gpu.type(torch.FloatTensor)",
    "x = gpu.to(cpu)",
    "x = torch.zeros(gpu.long().sum())",
    "x = cpu[gpu[0].long().argmax()]",
    "x = cpu.clone().copy_(gpu)",
    "x = cpu.expand_as(gpu)",
    "x = torch.FloatTensor([gpu.sum()]); assert isinstance(x, torch.FloatTensor)",
    "x = reloaded(gpu, map_location='cpu')",
    "x = reloaded(gpu, map_location=lambda storage, location: storage)",
    "x = cpu; x.cuda().add_(1); assert x.sum() == 6",
    "x = pack_padded_sequence(gpu, torch.tensor([2, 2, 1])).batch_sizes",
]

MIXED = "Expected all tensors to be on the same device"
NOT_CUDA = "Expected a 'cuda' device type for generator but found 'cpu'"
REFUSED = {
    "gpu + cpu": MIXED,
    "cpu * gpu.sum()": MIXED,
    "total = torch.tensor(0.0); total += gpu.sum()": MIXED,
    "torch.cat([gpu, cpu])": MIXED,
    "gpu.masked_fill(cpu > 0, 0)": MIXED,
    "gpu.index_select(0, torch.tensor([0]))": MIXED,
    "gpu + torch.from_numpy(np.ones(3))": MIXED,
    "gpu + torch.Tensor(2, 3)": MIXED,
    "nn.Linear(3, 1)(gpu)": MIXED,
    "nn.Embedding(2, 1).cuda()(cpu.long())": MIXED,
    "F.cross_entropy(gpu, torch.tensor([0, 1]))": MIXED,
    "nn.Conv1d(2, 1, 1).cuda()(cpu[None])": "Input type (torch.FloatTensor) and weight type (torch.cuda.FloatTensor)",
    "nn.GRU(3, 3).cuda()(gpu, cpu[:1])": "Input and hidden tensors are not at the same device",
    "nn.GRU(3, 3)(gpu)": "Input and parameter tensors are not at the same device",
    "cpu[gpu.long()]": "indices should be either on cpu or on the same device as the indexed tensor (cpu)",
    "gpu.numpy()": "TypeError: can't convert cuda:0 device type tensor to numpy",
    "np.asarray(gpu)": "TypeError: can't convert cuda:0 device type tensor to numpy",
    "torch.FloatTensor(gpu)": "TypeError: expected TensorOptions(dtype=float, device=cpu",
    "torch.FloatTensor([1], device='cuda')": "legacy constructor expects device type: cpu",
    "pack_padded_sequence(gpu, torch.tensor([2, 2, 1]).cuda())": "'lengths' argument should be a 1D CPU int64 tensor",
    "torch.rand(2, device='cuda', generator=torch.Generator())": NOT_CUDA,
    "torch.multinomial(gpu, 1, generator=torch.default_generator)": NOT_CUDA,
    "with default_gpu(): list(DataLoader(gpu, shuffle=True))": NOT_CUDA,
    "with default_gpu(): torch.utils.data.random_split(range(4), [2, 2])": NOT_CUDA,
    "list(DataLoader(cpu, generator=torch.Generator('cuda')))": "Expected a 'cpu' device type for generator",
    "gpu.pin_memory()": "cannot pin 'torch.cuda.FloatTensor'",
    "(gpu.clone().requires_grad_() * 2).backward(cpu)": "invalid gradient at index 0",
}


def outcome(snippet):
    names = {"__name__": "snippet"}
    try:
        exec(SET_UP + snippet, names)
    except Exception as error:
        return type(error).__name__ + ": " + str(error)
    return str(names["x"].device) if "x" in names else "ran"


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    import device
    import torch  # noqa: F401  (imported once, for all the children)

    for manner, snippets in sorted(json.load(sys.stdin).items()):
        if not os.fork():
            if manner != "real":
                device.install(strict=manner == "strict")
            print(json.dumps([manner, {snippet: outcome(snippet) for snippet in snippets}]))
            break
        os.wait()
