"""Training the network of the beat tracker."""
