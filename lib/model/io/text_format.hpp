// ONNX's textual syntax, by way of libonnx.
#pragma once

#include <string>
#include <string_view>

namespace onnxscope {

/// The binary form of a model written as text. Throws InputError.
std::string compile_text_model(std::string_view text);

}  // namespace onnxscope
