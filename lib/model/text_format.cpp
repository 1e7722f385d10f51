#include "lib/model/text_format.hpp"

#include <onnx/defs/parser.h>

#include <algorithm>

#include "lib/model/error.hpp"

namespace onnxscope {

std::string compile_text_model(std::string_view text) {
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  if (text.find('\0') != std::string_view::npos) throw InputError("is not valid ONNX text: it holds a NUL byte");
  std::string terminated(text);
  // A comment ends only at a line feed.
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(terminated, '\r', '\n');
  onnx::ModelProto proto;
  std::string problem;
  try {
    const auto status = onnx::OnnxParser::Parse(proto, terminated.c_str());
    if (status.IsOK()) return proto.SerializeAsString();
    problem = status.ErrorMessage();
  } catch (const std::logic_error&) {  // from std::stoll and its kin
    problem = "a number is out of range";
  }
  std::erase(problem, '\r');
  std::ranges::replace(problem, '\n', ' ');
  throw InputError("is not valid ONNX text: " + problem);
}

}  // namespace onnxscope
