// Errors that are the input's fault. The command line prints them and exits with 2.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace onnxscope {

/// A file or an option that cannot be used. The message names the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// "did you mean 'image'?" for a near miss, else a list of the choices.
std::string suggest(std::string_view given, std::span<const std::string> choices);

}  // namespace onnxscope
