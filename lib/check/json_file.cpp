#include "lib/check/json_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "lib/support/error.hpp"
#include "lib/support/files.hpp"

namespace onnxscope {
namespace {

using nlohmann::json;

constexpr int kMaxNesting = 32;

json parse(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError("is UTF-16 text; save it as UTF-8");
  if (text.find_first_not_of("\xEF\xBB\xBF \t\r\n") == std::string_view::npos) throw InputError("is empty");
  // Of two equal keys, the parser would silently keep one.
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, json::parse_event_t event, const json& value) {
    if (depth > kMaxNesting) throw InputError("is nested too deeply");
    if (event == json::parse_event_t::object_start) keys.emplace_back();
    if (event == json::parse_event_t::object_end) keys.pop_back();
    if (event == json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second) {
      throw InputError(fmt::format("has the key {} twice in one object", value.dump()));
    }
    return true;
  };
  try {
    return json::parse(text, watch);
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(fmt::format("is not JSON: {}", message.substr(message.find("] ") + 2)));
  }
}

}  // namespace

JsonEntry JsonEntry::read(const std::filesystem::path& path, std::string_view kind, int newest_format) {
  JsonEntry root;
  root.file_ = fmt::format("{} {}", kind, path.string());
  try {
    root.value_ = std::make_shared<const json>(parse(FileBytes(path).view()));
  } catch (const InputError& error) {
    root.fail(error.what());
  }
  if (const int64_t format = root["format"].number(1); format > newest_format) {
    root.fail(fmt::format("has format {}, and this onnxscope reads up to {}; use a newer one", format, newest_format));
  }
  return root;
}

JsonEntry JsonEntry::child(const json& value, const std::string& step) const {
  JsonEntry entry = *this;
  entry.value_ = std::shared_ptr<const json>(value_, &value);
  entry.place_ += place_.empty() || step.starts_with('[') ? step : '.' + step;
  return entry;
}

void JsonEntry::fail(std::string_view problem) const {
  throw InputError(place_.empty() ? fmt::format("{}: {}", file_, problem)
                                  : fmt::format("{}: {}: {}", file_, place_, problem));
}

void JsonEntry::expect(bool holds, std::string_view kind) const {
  if (!holds)
    fail(fmt::format("must be {}, not {}", kind,
                     value_->is_structured() ? fmt::format("an {}", value_->type_name()) : value_->dump()));
}

std::optional<JsonEntry> JsonEntry::find(const std::string& key) const {
  expect(value_->is_object(), "an object");
  const auto found = value_->find(key);
  return found == value_->end() ? std::nullopt : std::optional(child(*found, key));
}

JsonEntry JsonEntry::operator[](const std::string& key) const {
  auto found = find(key);
  if (!found) fail(fmt::format("lacks the key \"{}\"", key));
  return std::move(*found);
}

void JsonEntry::allow_keys(const std::vector<std::string>& keys) const {
  for (const auto& [key, member] : members()) {
    if (std::ranges::find(keys, key) == keys.end()) member.fail("is not a valid key here; " + suggest(key, keys));
  }
}

std::vector<std::pair<std::string, JsonEntry>> JsonEntry::members() const {
  expect(value_->is_object(), "an object");
  std::vector<std::pair<std::string, JsonEntry>> members;
  for (const auto& [key, value] : value_->items()) members.emplace_back(key, child(value, key));
  return members;
}

std::vector<JsonEntry> JsonEntry::items() const {
  expect(value_->is_array(), "a list");
  std::vector<JsonEntry> items;
  for (const json& item : *value_) items.push_back(child(item, fmt::format("[{}]", items.size())));
  return items;
}

bool JsonEntry::is_null() const {
  return value_->is_null();
}

bool JsonEntry::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::string JsonEntry::text() const {
  expect(value_->is_string(), "a string");
  return value_->get<std::string>();
}

size_t JsonEntry::choice(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) fail(fmt::format("'{}' is not a choice; {}", text(), suggest(text(), choices)));
  return found - choices.begin();
}

std::vector<std::string> JsonEntry::texts() const {
  std::vector<std::string> texts;
  for (const JsonEntry& item : items()) texts.push_back(item.text());
  return texts;
}

int64_t JsonEntry::number(int64_t least) const {
  expect(value_->is_number_integer() && value_->get<int64_t>() >= least,
         fmt::format("an integer of {} or more", least));
  return value_->get<int64_t>();
}

}  // namespace onnxscope
