# The C and C++ libraries for 64-bit Arm, for clang.
name: onnxscope-linux-aarch64
channels:
  - conda-forge
  - nodefaults
dependencies:
  - sysroot_linux-aarch64=2.28
  - libgcc-devel_linux-aarch64=15.2.0
  - libstdcxx-devel_linux-aarch64=15.2.0
