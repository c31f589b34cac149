"""The llvm operations that atomic and GPU operations become."""
