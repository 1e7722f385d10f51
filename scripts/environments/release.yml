# What every static build needs beside environment.yml. This protoc matches the sources that cmake/static compiles.
name: onnxscope-release
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libprotobuf=3.21.12
  - llvm-tools=22.1.0
