"""The design space: encoding, density, geodesics and the model file."""
