"""A small training run with its own data set, model and optimizer. The comments mark where a slowdown is planted."""

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

STEPS, BATCH = 60, 32


class Images(Dataset):
    def __init__(self):
        self.images, self.labels = torch.randn(STEPS * BATCH, 3, 24, 24), torch.randint(10, (STEPS * BATCH,))

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        image = self.images[index].flip(2)  # data
        return image, self.labels[index]


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten())
        self.head = nn.Linear(16 * 11 * 11, 10)

    def forward(self, images):
        features = self.features(images)  # forward
        return self.head(features)


class ClippedSGD(torch.optim.SGD):
    def step(self):
        nn.utils.clip_grad_norm_(self.param_groups[0]["params"], 1.0)  # optimizer
        super().step()


model = Net()
optimizer = ClippedSGD(model.parameters(), lr=0.01, momentum=0.9)
for images, labels in DataLoader(Images(), BATCH, shuffle=True):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
print(loss.item())
