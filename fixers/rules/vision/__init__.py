"""torchvision's transforms, models, data sets and utilities."""
