"""What holds for every model, and for every form of input."""
