"""What the engines that run machine code share: LLVM IR, the runtime, and calls from Python."""
