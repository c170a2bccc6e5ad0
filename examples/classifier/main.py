"""A small image classifier, written as one did for PyTorch 0.3. It draws its own data: bars at four angles."""
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim
from torch.autograd import Variable
from torch.utils.data import DataLoader, TensorDataset

SIDE = 16
torch.manual_seed(0)


def make_bars(count):
    shapes = torch.zeros(4, 1, SIDE, SIDE)
    for i in range(SIDE):
        shapes[0, 0, SIDE // 2, i] = shapes[1, 0, i, SIDE // 2] = 1
        shapes[2, 0, i, i] = shapes[3, 0, i, SIDE - 1 - i] = 1
    labels = torch.LongTensor(count).random_(4)
    images = shapes[labels] + torch.randn(count, 1, SIDE, SIDE)
    return TensorDataset(images, labels)


class Net(nn.Module):
    def __init__(self):
        super(Net, self).__init__()
        self.conv = nn.Conv2d(1, 8, 5)
        self.fc = nn.Linear(8 * 6 * 6, 4)
        nn.init.xavier_uniform(self.fc.weight)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv(x)), 2)
        x = F.dropout(x.view(x.size(0), -1), 0.2, training=self.training)
        return F.log_softmax(self.fc(x))


def train(epoch):
    model.train()
    for images, labels in train_loader:
        images, labels = Variable(images), Variable(labels)
        optimizer.zero_grad()
        loss = F.nll_loss(model(images), labels)
        loss.backward()
        nn.utils.clip_grad_norm(model.parameters(), 1.0)
        optimizer.step()
    print('epoch {}: last loss {:.4f}'.format(epoch, loss.data[0]))


def test():
    model.eval()
    total, correct = 0, 0
    for images, labels in test_loader:
        images, labels = Variable(images, volatile=True), Variable(labels)
        output = model(images)
        total += F.nll_loss(output, labels, size_average=False).data[0]
        correct += output.data.max(1)[1].eq(labels.data).sum()
    count = len(test_loader.dataset)
    print('test loss {:.4f}, {} of {} right'.format(total / count, correct, count))


train_loader = DataLoader(make_bars(640), batch_size=32, shuffle=True)
test_loader = DataLoader(make_bars(200), batch_size=100)
model = Net()
optimizer = optim.SGD(model.parameters(), lr=0.05, momentum=0.5)
for epoch in range(1, 4):
    train(epoch)
    test()
