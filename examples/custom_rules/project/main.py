"""Fit a line."""

import torch
from lab import to_np
from torch import mm
from torch.autograd import Variable

torch.manual_seed(0)
x = torch.randn(32, 1)
y = Variable(3 * x)
weight = torch.nn.Parameter(torch.zeros(1, 1))
optimizer = torch.optim.SGD([weight], lr=0.1)
for _ in range(5):
    optimizer.zero_grad()
    loss = (mm(Variable(x), weight) - y).pow(2).mean()
    loss.backward()
    optimizer.step()
    print(round(loss.data[0], 3))
print(to_np(weight).round(3))
