"""PyTorch to ONNX, with a parity check and a manifest."""
