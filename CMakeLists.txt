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
option(ONNXSCOPE_FAST_BUILD "Use precompiled headers and unity builds" ON)

find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)
# Only the header: the library is loaded when --verify asks for it.
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session REQUIRED)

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

include(cmake/libraries.cmake)

add_precompiled_headers(onnxscope_headers)
add_folder_library(onnxscope_support lib/support fmt::fmt ${CMAKE_DL_LIBS})
add_folder_library(onnxscope_symbolic lib/symbolic onnxscope_support)
add_folder_library(onnxscope_model lib/model onnxscope_support)
add_folder_library(onnxscope_infer lib/infer onnxscope_model onnxscope_symbolic)
add_folder_library(onnxscope_inference_rules inference_rules onnxscope_infer)
add_folder_library(onnxscope_graph lib/graph onnxscope_infer)
add_folder_library(onnxscope_profile lib/profile onnxscope_infer)
add_folder_library(onnxscope_profilers profilers onnxscope_profile)
add_folder_library(onnxscope_check lib/check onnxscope_graph onnxscope_profile)
add_folder_library(onnxscope_targets lib/targets onnxscope_check)
add_folder_library(onnxscope_rewrite lib/rewrite onnxscope_check)
add_folder_library(onnxscope_diff lib/diff onnxscope_check)
add_folder_library(onnxscope_verify lib/verify onnxscope_infer)
add_folder_library(onnxscope_report lib/report onnxscope_rewrite onnxscope_diff onnxscope_verify)
add_folder_library(onnxscope_apps apps onnxscope_report onnxscope_targets onnxscope_inference_rules onnxscope_profilers)
target_include_directories(onnxscope_verify SYSTEM PRIVATE "${ONNXRUNTIME_HEADERS}")
target_link_libraries(onnxscope_check PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(onnxscope_report PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(onnxscope_apps PRIVATE CLI11::CLI11 spdlog::spdlog Threads::Threads)
target_compile_definitions(onnxscope_apps PRIVATE ONNXSCOPE_VERSION="${PROJECT_VERSION}")

add_executable(generate_schema_table lib/model/io/generate_schema_table.cpp lib/model/data_type.cpp lib/model/type_set.cpp)
target_compile_options(generate_schema_table PRIVATE ${ONNXSCOPE_NO_OPTIMIZATION})
target_include_directories(generate_schema_table PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(generate_schema_table PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf onnxscope_support)
add_custom_command(
  OUTPUT "${generated}/schema_table.inc"
  COMMAND generate_schema_table "${generated}/schema_table.inc"
  DEPENDS generate_schema_table)
target_sources(generated_files PRIVATE "${generated}/schema_table.inc")
use_generated_files(onnxscope_model)
target_link_libraries(onnxscope_model PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)

embed_files(onnxscope_targets lib/targets/*.tsv)
embed_files(onnxscope_report lib/report/html/page/*)

add_executable(onnxscope apps/main.cpp)
target_link_libraries(onnxscope PRIVATE onnxscope_apps)

if(ONNXSCOPE_SANITIZE)
  foreach(part symbolic model infer inference_rules profile profilers graph check targets)
    target_compile_options(onnxscope_${part} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
else()
  include(cmake/install.cmake)
endif()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
