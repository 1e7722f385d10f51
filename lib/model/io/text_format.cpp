#include "lib/model/io/text_format.hpp"

#include <onnx/defs/parser.h>

#include <algorithm>

#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

/// libonnx's parser recurses without a limit.
void refuse_deep_nesting(std::string_view text) {
  constexpr int kMaxBracketDepth = 128;
  int depth = 0;
  char ends_at = 0;  // within a string or a comment
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (ends_at == '"' && c == '\\') {
      ++i;
    } else if (ends_at != 0) {
      if (c == ends_at) ends_at = 0;
    } else if (c == '"' || c == '#') {
      ends_at = c == '#' ? '\n' : c;
    } else if (c == ')' || c == '}') {
      --depth;
    } else if ((c == '(' || c == '{') && ++depth > kMaxBracketDepth) {
      throw InputError("its brackets are nested more than " + std::to_string(kMaxBracketDepth) + " deep");
    }
  }
}

}  // namespace

std::string compile_text_model(std::string_view text) {
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  if (text.find('\0') != std::string_view::npos) throw InputError("is not valid ONNX text: it holds a NUL byte");
  std::string terminated(text);
  // A comment ends only at a line feed.
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(terminated, '\r', '\n');
  refuse_deep_nesting(terminated);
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
