"""Rust kernels. Call them through the functions that wrap them."""
