# Python for development only: linters, and ONNX Runtime to compare against. Installed into .env/dev.
name: onnxscope-dev
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - onnx=1.22.0
  - onnxruntime=1.26.0=*_cpu
  - sympy=1.14.0
  - pandas=3.0.6
  - wheel=0.48.0
  - jsonschema=4.26.0
  - actionlint=1.7.12
  - git-lfs=3.7.1
  - mypy=2.3.0
  - ruff=0.16.9
  - shellcheck=0.11.0
