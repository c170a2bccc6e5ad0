"""The versions of torch, torchvision and Python that a project asks for."""
