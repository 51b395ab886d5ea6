"""The variational transformer autoencoder of Shamsolmoali et al.: an appearance, and a pose that warps it."""
