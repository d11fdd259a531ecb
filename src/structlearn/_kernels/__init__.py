"""What compiled code is made from: array types, kernels, records and vector operations."""
