"""Section aerodynamics by NeuralFoil and XFOIL."""
