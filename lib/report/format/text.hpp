// Text and numbers for people.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "lib/profile/count.hpp"

namespace onnxscope {

/// With control characters, direction overrides and invalid UTF-8 written as escapes, so that a name from a model
/// cannot act on a terminal.
std::string printable(std::string_view text);
/// Printable, with what XML or HTML could act on escaped.
std::string xml_text(std::string_view text);
/// In terminal columns, for text that is printable.
size_t display_width(std::string_view text);
/// Cut in the middle to that width: both ends of a node's name tell something.
std::string shortened(std::string_view text, size_t width);
/// Broken at spaces, with each line but the first indented.
std::string wrapped(std::string_view text, size_t indent, size_t width);

/// "4,089,184,256"
std::string with_separators(Wide number);
/// "4.09 G"
std::string with_si_prefix(Wide number);
/// "97.4 MiB"
std::string as_bytes(Wide bytes);
/// "1.25 ms"
std::string as_duration(double seconds);
/// "12.5%"
std::string as_percent(double share);
/// "1 node", "2 nodes"
std::string counted(size_t count, std::string_view noun);

enum class Tone : uint8_t { Plain, Strong, Faint, Good, Warning, Bad };

/// How text is shown where it is going.
struct Style {
  bool color = false;
  size_t width = 0;  // 0 if lines may be of any length

  /// Makes the text printable too.
  std::string paint(Tone tone, std::string_view text) const;
  size_t prose_width() const;
};

}  // namespace onnxscope
