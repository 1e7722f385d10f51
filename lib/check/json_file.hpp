// Reads the JSON files that users keep, with errors that give the place.
#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxscope {

/// A value in a file. Each accessor throws InputError if the value is of another kind.
class JsonEntry {
 public:
  /// An object whose "format" is from 1 to `newest_format`. `kind` is "baseline" or "target file".
  static JsonEntry read(const std::filesystem::path& path, std::string_view kind, int newest_format);

  std::optional<JsonEntry> find(const std::string& key) const;
  JsonEntry operator[](const std::string& key) const;
  /// Refuses any other key, so that a misspelt one is not ignored.
  void allow_keys(const std::vector<std::string>& keys) const;
  std::vector<std::pair<std::string, JsonEntry>> members() const;
  std::vector<JsonEntry> items() const;

  bool is_null() const;
  bool boolean() const;
  std::string text() const;
  /// The position of its text among the choices.
  size_t choice(const std::vector<std::string>& choices) const;
  std::vector<std::string> texts() const;
  int64_t number(int64_t least) const;

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  JsonEntry child(const nlohmann::json& value, const std::string& step) const;
  void expect(bool holds, std::string_view kind) const;

  std::shared_ptr<const nlohmann::json> value_;
  std::string file_;
  std::string place_;
};

}  // namespace onnxscope
