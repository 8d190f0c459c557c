"""The parts that a model is described with. They hold parameters, and rate nothing."""
