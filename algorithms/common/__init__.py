"""What the algorithms share: the provider, the base class, parameters, inputs and outputs."""
