// The one way for a rule to say that it cannot answer.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

namespace onnxscope {

/// The place where something became unknown. Everything downstream points to the same cause.
struct Cause {
  std::string node;
  std::string why;

  auto operator<=>(const Cause&) const = default;
};

/// Thrown when a shape, a value or a result is not known or cannot be represented. It never means that a model fails.
class Unknown : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  explicit Unknown(std::shared_ptr<const Cause> cause) : std::runtime_error(cause->why), cause_(std::move(cause)) {}

  /// Null unless the node where it arose is known.
  const std::shared_ptr<const Cause>& cause() const { return cause_; }

 private:
  std::shared_ptr<const Cause> cause_;
};

/// Runs a rule, and returns why it could not finish. A bug in the rule makes its answer unknown too, and says so.
std::optional<Unknown> attempt(const auto& rule) {
  const auto from_bug = [](const std::exception& bug) {
    return Unknown(std::string("onnxscope has a bug in its rule for this node: ") + bug.what());
  };
  try {
    rule();
    return std::nullopt;
  } catch (const Unknown& unknown) {
    return unknown;
  } catch (const std::logic_error& bug) {
    return from_bug(bug);
  } catch (const std::bad_optional_access& bug) {
    return from_bug(bug);
  }
}

/// The contents of an optional. Throws Unknown with the reason if it is empty.
template <typename T>
T known(std::optional<T> value, const char* why_not) {
  if (!value) throw Unknown(why_not);
  return std::move(*value);
}

}  // namespace onnxscope
