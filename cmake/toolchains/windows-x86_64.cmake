set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)

include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
set(CMAKE_CXX_COMPILER_TARGET x86_64-w64-mingw32)
set(CMAKE_SYSROOT "${environments}/windows-x86_64")
set(mingw "${CMAKE_SYSROOT}/x86_64-w64-mingw32/sysroot/usr")

# GCC built this C++ library with emulated thread-local storage.
string(APPEND CMAKE_CXX_FLAGS_INIT " -idirafter \"${mingw}/include\" -femulated-tls")
# The stack is as large as on Linux, for nested subgraphs and expressions.
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT
       " -static -pthread \"-B${mingw}/lib\" \"-L${mingw}/lib\" -Wl,--stack,8388608,--no-insert-timestamp")
set(CMAKE_CROSSCOMPILING_EMULATOR "${checkout}/scripts/emulate;windows-x86_64")
set(ONNXSCOPE_TESTS_LEFT_OUT "needs ONNX Runtime,needs Git,needs Graphviz,needs symbolic links" CACHE STRING "")
