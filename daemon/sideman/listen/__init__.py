"""What the player holds, and what the models are told about it."""
