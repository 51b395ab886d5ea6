"""Pictures of a morph: its frames, its way through the latent space, and its performance."""
