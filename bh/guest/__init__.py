"""Running untrusted WebAssembly, with only the operations that it was granted."""
