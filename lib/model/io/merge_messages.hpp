#pragma once

#include <string>
#include <string_view>

namespace onnxscope {

/// The model as protobuf saves it after reading it, with each repeated message merged. Throws WireError.
std::string merge_repeated_messages(std::string_view model);

}  // namespace onnxscope
