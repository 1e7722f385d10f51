find_package(doctest CONFIG REQUIRED)

# The tables of cases are large, and optimising them would take longer than it saves.
add_compile_options(${ONNXSCOPE_NO_OPTIMIZATION})
add_precompiled_headers(test_headers <doctest/doctest.h>)
target_link_libraries(test_headers PRIVATE doctest::doctest)

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)

# One executable and one CTest entry for each folder.
function(add_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_main ${ARGN})
  use_precompiled_headers(test_${folder})
  add_test(NAME ${folder} COMMAND test_${folder} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

add_folder_library(test_support support onnxscope_inference_rules onnxscope_profilers onnxscope_targets doctest::doctest)
add_suite(symbolic onnxscope_symbolic)
add_suite(model test_support)
add_suite(infer test_support)
add_suite(rules test_support)
add_suite(profile test_support)
add_suite(graph test_support)
add_suite(check test_support)
add_suite(targets test_support)
add_suite(rewrite test_support onnxscope_rewrite)
add_suite(cli test_support onnxscope_apps nlohmann_json::nlohmann_json)

# Without the sanitizers these are only compiled, which keeps them under the linter.
foreach(fuzzer model text)
  add_library(fuzz_${fuzzer}_entry OBJECT fuzz/${fuzzer}.cpp)
  target_link_libraries(fuzz_${fuzzer}_entry PUBLIC onnxscope_report onnxscope_targets onnxscope_inference_rules onnxscope_profilers)
  if(ONNXSCOPE_SANITIZE)
    add_executable(fuzz_${fuzzer})
    target_link_libraries(fuzz_${fuzzer} PRIVATE fuzz_${fuzzer}_entry)
    target_link_options(fuzz_${fuzzer} PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()

if(NOT ONNXSCOPE_SANITIZE)
  add_test(NAME consumer
           COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
                   "-DGENERATOR=${CMAKE_GENERATOR}" "-DMAKE=${CMAKE_MAKE_PROGRAM}" -P tests/consumer/run.cmake
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  add_executable(consumer consumer/main.cpp)
  target_link_libraries(consumer PRIVATE onnxscope_library)
endif()
