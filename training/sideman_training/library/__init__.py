"""A folder of unlabelled music: read, analysed, and stored in shards for training."""
