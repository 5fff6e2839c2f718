"""Music to the arrays that each network learns from."""
