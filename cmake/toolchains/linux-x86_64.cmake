include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
use_linux_sysroot(build x86_64-conda-linux-gnu)

# The installed library hides its own C++ library, ONNX and protobuf, so a program may use other versions of them.
string(APPEND CMAKE_SHARED_LINKER_FLAGS_INIT " -static-libstdc++ -Wl,--exclude-libs,ALL \"-L${environments}/build/lib\"")
