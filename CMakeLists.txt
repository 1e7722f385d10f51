cmake_minimum_required(VERSION 3.29)
project(onnxscope VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The installed library holds all of the code, and shows only its own header.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

option(ONNXSCOPE_SANITIZE "Build with AddressSanitizer and UBSan, and add the libFuzzer targets" OFF)

find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang|GNU")
  # Designated initialisers leave fields at their defaults on purpose. Float chains must round after each step.
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
  add_link_options(LINKER:--as-needed)
endif()

if(ONNXSCOPE_SANITIZE)
  # protobuf's own build has no sanitizer, so its headers must not change their layout for one.
  add_compile_definitions(NDEBUG_SANITIZER _GLIBCXX_ASSERTIONS)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only)
  add_link_options(-fsanitize=address,undefined)
endif()

# A library of every source file in a folder, so that a new rule file needs no entry here.
function(add_folder_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/(main|generate_[a-z_]+)\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_folder_library(onnxscope_symbolic lib/symbolic fmt::fmt)
add_folder_library(onnxscope_model lib/model fmt::fmt)
add_folder_library(onnxscope_infer lib/infer onnxscope_model onnxscope_symbolic)
add_folder_library(onnxscope_inference_rules inference_rules onnxscope_infer)
add_folder_library(onnxscope_profile lib/profile onnxscope_infer)
add_folder_library(onnxscope_profilers profilers onnxscope_profile)
add_folder_library(onnxscope_check lib/check onnxscope_profile)
add_folder_library(onnxscope_rewrite lib/rewrite onnxscope_check)
add_folder_library(onnxscope_diff lib/diff onnxscope_check)
add_folder_library(onnxscope_report lib/report onnxscope_rewrite onnxscope_diff)
add_folder_library(onnxscope_apps apps onnxscope_report onnxscope_inference_rules onnxscope_profilers)
target_link_libraries(onnxscope_check PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(onnxscope_report PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(onnxscope_apps PRIVATE CLI11::CLI11 spdlog::spdlog Threads::Threads)
target_compile_definitions(onnxscope_apps PRIVATE ONNXSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(generate_schema_table lib/model/generate_schema_table.cpp lib/model/data_type.cpp lib/model/type_set.cpp)
target_include_directories(generate_schema_table PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(generate_schema_table PRIVATE ONNX::onnx ONNX::onnx_proto fmt::fmt)
set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(
  OUTPUT "${generated}/schema_table.inc"
  COMMAND generate_schema_table "${generated}/schema_table.inc"
  DEPENDS generate_schema_table)
target_sources(onnxscope_model PRIVATE "${generated}/schema_table.inc")
target_include_directories(onnxscope_model SYSTEM PRIVATE "${generated}")
target_link_libraries(onnxscope_model PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

# Lets a target's sources include the contents of each matching file as "<its path>.inc".
function(embed_files target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" ${ARGN})
  foreach(file IN LISTS files)
    add_custom_command(
      OUTPUT "${generated}/${file}.inc"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${PROJECT_SOURCE_DIR}/${file}" "-DOUTPUT=${generated}/${file}.inc"
              -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
      DEPENDS "${file}" cmake/embed.cmake
      VERBATIM)
    target_sources(${target} PRIVATE "${generated}/${file}.inc")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE "${generated}")
endfunction()

embed_files(onnxscope_check lib/check/*.tsv)
embed_files(onnxscope_report lib/report/page/*)

add_executable(onnxscope apps/main.cpp)
target_link_libraries(onnxscope PRIVATE onnxscope_apps)

if(ONNXSCOPE_SANITIZE)
  foreach(part symbolic model infer inference_rules profile profilers check)
    target_compile_options(onnxscope_${part} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
else()
  include(cmake/install.cmake)
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
