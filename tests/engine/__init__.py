"""Known values, the rules about data, and what each part of a model is for."""
