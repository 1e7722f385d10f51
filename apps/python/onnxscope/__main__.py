"""`python -m onnxscope` runs the command, for when its folder is not on the PATH."""

import subprocess
import sys

from . import find_executable

sys.exit(subprocess.call([str(find_executable()), *sys.argv[1:]]))
