# The second compiler, which scripts/release builds with.
name: onnxscope-gcc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-64=15.2.0
  - sysroot_linux-64=2.28
