"""Ten steps of training: `training.py [FILE]`. With a file, PyTorch's own profiler writes its trace there."""

import contextlib
import sys

import torch

model = torch.nn.Sequential(torch.nn.Linear(2048, 2048), torch.nn.ReLU(), torch.nn.Linear(2048, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.randn(1024, 2048, device="cuda")


def train():
    for _ in range(10):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    torch.cuda.synchronize()


train()
with torch.profiler.profile() if sys.argv[1:] else contextlib.nullcontext() as profile, torch.cuda.nvtx.range("steps"):
    train()
if sys.argv[1:]:
    profile.export_chrome_trace(sys.argv[1])
