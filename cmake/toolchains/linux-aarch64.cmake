set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
use_linux_sysroot(linux-aarch64 aarch64-conda-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR "${checkout}/scripts/emulate;linux-aarch64")
set(ONNXSCOPE_TESTS_LEFT_OUT "needs ONNX Runtime" CACHE STRING "")
