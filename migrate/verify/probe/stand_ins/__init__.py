"""What takes the place of data, pretrained weights and a screen that are not there."""
