# What users have, for testing the packages: the oldest Python that the wheel supports, and PowerShell.
name: onnxscope-users
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.9
  - pip
  - powershell=7.6.6
