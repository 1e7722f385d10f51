# MinGW-w64's headers and libraries, for clang.
name: onnxscope-windows-x86_64
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_win-64=15.2.0
