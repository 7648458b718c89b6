"""Using a trained model: predictions for files and streams, an HTTP service, and ONNX exports."""
