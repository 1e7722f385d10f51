#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/check/json_file.hpp"
#include "lib/targets/file/target_file.hpp"
#include "lib/targets/targets.hpp"
#include "lib/check/version.hpp"
#include "lib/support/error.hpp"
#include "lib/model/schema.hpp"

namespace onnxscope {
namespace {

constexpr int kFormat = 1;

TypeSet read_types(const JsonEntry& list) {
  std::vector<std::string> names;
  for (int64_t number = 1; to_data_type(number) != DataType::Unknown; ++number)
    names.emplace_back(to_string(to_data_type(number)));
  TypeSet types;
  for (const JsonEntry& item : list.items()) types.add(names[item.choice(names)]);
  return types;
}

ListedOperator read_operator(const JsonEntry& entry, bool has_fallback) {
  entry.allow_keys(
      {"status", "note", "min_opset", "max_opset", "types", "attributes", "constant_inputs", "max_rank", "max_dim"});
  ListedOperator listed;
  if (const auto status = entry.find("status")) {
    listed.status = static_cast<Status>(1 + status->choice({"host", "supported", "uncertain", "fallback", "rejected"}));
    if (listed.status == Status::Fallback && !has_fallback) status->fail("needs a device under the key \"fallback\"");
  }
  if (const auto note = entry.find("note")) listed.note = note->text();
  if (const auto first = entry.find("min_opset")) listed.min_opset = first->number(1);
  if (const auto last = entry.find("max_opset")) listed.max_opset = last->number(listed.min_opset);
  if (const auto types = entry.find("types")) listed.types = read_types(*types);
  if (const auto attributes = entry.find("attributes")) listed.attributes = attributes->texts();
  if (const auto inputs = entry.find("constant_inputs")) {
    for (const JsonEntry& position : inputs->items()) listed.constant_inputs.push_back(position.number(0));
  }
  if (const auto rank = entry.find("max_rank")) listed.max_rank = rank->number(0);
  if (const auto dim = entry.find("max_dim")) listed.max_dim = dim->number(1);
  return listed;
}

/// A name without a domain is one of ONNX's own, unless it says otherwise with "ai.onnx.".
std::string operator_name(const std::string& key, const JsonEntry& entry) {
  constexpr std::string_view kDefaultDomain = "ai.onnx.";
  if (key.rfind('.') == kDefaultDomain.size() - 1 && key.starts_with(kDefaultDomain))
    return key.substr(kDefaultDomain.size());
  if (key.find('.') != std::string::npos || find_schema("", key, INT32_MAX) != nullptr) return key;
  std::vector<std::string> names;
  for (const Schema& schema : all_schemas()) {
    if (schema.domain.empty() && (names.empty() || names.back() != schema.op)) names.emplace_back(schema.op);
  }
  entry.fail(fmt::format("is no ONNX operator; {} Write a custom one with its domain, as in ai.onnx.{}",
                         suggest(key, names), key));
}

TargetOptions read_options(const JsonEntry& entry, const Runtime& base) {
  entry.allow_keys({"device", "runtime_version", "precision", "storage", "plugins"});
  const auto choose = [&](const std::string& key, const std::vector<std::string>& choices) {
    const auto given = entry.find(key);
    if (given && choices.empty()) given->fail(fmt::format("{} has no such choice", base.name));
    return given ? choices[given->choice(choices)] : "";
  };
  TargetOptions options{.device = choose("device", base.devices),
                        .precision = choose("precision", base.precisions),
                        .storage = choose("storage", base.storages)};
  if (const auto version = entry.find("runtime_version")) {
    const std::string text = version->text();
    try {
      options.runtime_version = Version::checked(text);
    } catch (const InputError& error) {
      version->fail(error.what());
    }
  }
  if (const auto plugins = entry.find("plugins")) options.plugins = plugins->texts();
  return options;
}

const Runtime& read_base(const JsonEntry& entry) {
  std::vector<std::string> names;
  for (const Runtime& runtime : runtimes()) names.emplace_back(runtime.name);
  return runtimes()[entry.choice(names)];
}

}  // namespace

TargetFile read_target_file(const std::filesystem::path& path) {
  const JsonEntry root = JsonEntry::read(path, "target file", kFormat);
  root.allow_keys({"format", "name", "extends", "options", "fallback", "folds", "operators"});
  TargetFile file{.name = path.stem().string()};
  if (const auto name = root.find("name")) file.name = name->text();
  if (const auto fallback = root.find("fallback")) file.fallback_device = fallback->text();
  const auto extends = root.find("extends");
  const Runtime* base = extends ? &read_base(*extends) : nullptr;
  if (base != nullptr) {
    file.extends = base->name;
    if (const auto fallback = root.find("fallback")) fallback->fail("cannot go with \"extends\", which decides it");
    file.fallback_device = base->fallback_device;
  }
  if (const auto options = root.find("options")) {
    if (base == nullptr) options->fail("needs \"extends\"");
    file.options = read_options(*options, *base);
  }
  if (const auto folds = root.find("folds")) {
    if (base != nullptr) folds->fail("cannot go with \"extends\", which decides it");
    file.folds = static_cast<Origin>(folds->choice({"constants", "shapes"}));
  }
  if (base != nullptr && !root.find("operators")) return file;
  for (const auto& [key, entry] : root["operators"].members()) {
    const bool is_new =
        file.operators.emplace(operator_name(key, entry), read_operator(entry, !file.fallback_device.empty())).second;
    if (!is_new) entry.fail("is listed twice");
  }
  return file;
}

}  // namespace onnxscope
