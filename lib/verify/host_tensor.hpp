// A tensor in memory, as it goes into a runtime or comes out.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "lib/model/data_type.hpp"

namespace onnxscope::verify {

struct HostTensor {
  /// Unknown for a sequence or another value that is no plain tensor.
  DataType dtype = DataType::Unknown;
  std::vector<int64_t> dims;
  std::string bytes;
};

using NamedTensors = std::map<std::string, HostTensor>;

/// Reads NumPy's .npy format. Throws InputError.
HostTensor read_npy(const std::filesystem::path& path);

}  // namespace onnxscope::verify
