# One clang builds for every platform. Its own settings are ignored, because they point into its environment.
cmake_path(SET environments NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../.env")
cmake_path(SET checkout NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")

set(CMAKE_CXX_COMPILER "${environments}/build/bin/clang++")
set(CMAKE_CXX_COMPILER_LAUNCHER "${environments}/build/bin/ccache;sloppiness=pch_defines,time_macros")
set(CMAKE_AR "${environments}/release/bin/llvm-ar")
set(CMAKE_RANLIB "${environments}/release/bin/llvm-ranlib")
set(CMAKE_STRIP "${environments}/release/bin/llvm-strip")
set(CMAKE_CXX_COMPILER_AR "${CMAKE_AR}")
set(CMAKE_CXX_COMPILER_RANLIB "${CMAKE_RANLIB}")
set(CMAKE_LINKER_TYPE LLD)

set(CMAKE_CXX_FLAGS_INIT "--no-default-config -ffunction-sections -fdata-sections \"-ffile-prefix-map=${checkout}=\"")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -Wl,--gc-sections,--icf=safe")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT}")

# The C library stays shared, because --verify could not load ONNX Runtime otherwise.
macro(use_linux_sysroot environment triple)
  set(ONNXSCOPE_MIMALLOC ON CACHE BOOL "")
  set(CMAKE_CXX_COMPILER_TARGET ${triple})
  set(CMAKE_SYSROOT "${environments}/${environment}/${triple}/sysroot")
  string(APPEND CMAKE_CXX_FLAGS_INIT " \"--gcc-install-dir=${environments}/${environment}/lib/gcc/${triple}/15.2.0\"")
  string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -static-libstdc++ -static-libgcc")
endmacro()
