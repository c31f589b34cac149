"""The operations of the llvm dialect that only threads and GPUs need."""
