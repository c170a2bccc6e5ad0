"""A two-layer transformer with hand-written attention, trained for two epochs and evaluated after each."""

import math

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

WORDS, LENGTH, WIDTH, HEADS = 500, 512, 128, 8


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.project, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        batch = x.size(0)
        q, k, v = self.project(x).view(batch, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        scores = torch.matmul(q, k.transpose(-2, -1)) / math.sqrt(q.size(-1))
        weights = F.softmax(scores, dim=-1)
        mixed = torch.matmul(weights, v)
        return self.out(mixed.transpose(1, 2).reshape(batch, LENGTH, WIDTH))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention, self.first, self.second = Attention(), nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, x):
        x = x + self.attention(self.first(x))
        return x + self.mlp(self.second(x))


def texts(count):
    return DataLoader(TensorDataset(torch.randint(WORDS, (count, LENGTH)), torch.randint(4, (count,))), batch_size=2)


def evaluate():
    model.eval()
    total = 0.0
    for words, labels in test:
        total += F.cross_entropy(model(words).mean(1), labels).item()
    return total / len(test)


torch.manual_seed(0)
train, test = texts(6), texts(6)
model = nn.Sequential(nn.Embedding(WORDS, WIDTH), Block(), Block(), nn.Linear(WIDTH, 4))
optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
for epoch in range(2):
    model.train()
    for words, labels in train:
        criterion = nn.CrossEntropyLoss()
        optimizer.zero_grad()
        criterion(model(words).mean(1), labels).backward()
        optimizer.step()
    print(f"epoch {epoch}: test loss {evaluate():.3f}")
