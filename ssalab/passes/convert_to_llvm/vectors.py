"""The llvm operations that each vector operation becomes."""
