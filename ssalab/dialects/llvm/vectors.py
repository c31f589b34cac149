"""The operations of the llvm dialect that only vector code needs."""
