"""Load images through torchvision's transforms. It runs unchanged on torch 1.0 and on today's."""

import numpy as np
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms


class Photos(Dataset):
    def __init__(self, transform):
        pixels = np.random.RandomState(0).randint(0, 256, (16, 256, 256, 3)).astype("uint8")
        self.images, self.transform = [Image.fromarray(each) for each in pixels], transform

    def __len__(self):
        return 800

    def __getitem__(self, index):
        return self.transform(self.images[index % len(self.images)])


photos = Photos(transforms.Compose([transforms.CenterCrop(224), transforms.ToTensor()]))
total = 0.0
for batch in DataLoader(photos, batch_size=8):
    total += batch[0, 0, 0, 0].item()
print(round(total, 2))
