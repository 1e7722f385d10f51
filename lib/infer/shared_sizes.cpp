#include "lib/infer/shared_sizes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/infer/input_binder.hpp"
#include "lib/support/error.hpp"
#include "lib/support/strings.hpp"
#include "lib/symbolic/parser.hpp"

namespace onnxscope {
namespace {

using Names = std::vector<std::string>;

/// Both as the file has them and as they are printed, with those that the options introduce.
Names dim_names(const Model& model, const ShapeOptions& options) {
  Analysis analysis{.model = &model};
  try {
    InputBinder(analysis, options).bind_inputs();
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the analysis reports it, with the model's name
  }
  Names names;
  for (const InputSymbol& input : analysis.input_symbols) {
    names.insert(names.end(), {input.symbol->name, input.original_name});
  }
  return names;
}

Names input_names(const Model& model) {
  Names names;
  for (const Declaration& input : model.graph.inputs) names.emplace_back(model.name_of(input.tensor));
  return names;
}

Names with_node_outputs(Names names, const Model& model) {
  for (const Node& node : model.graph.nodes) {
    for (const TensorId output : node.outputs) {
      if (output != kNoTensor) names.emplace_back(model.name_of(output));
    }
  }
  return names;
}

std::string as_option(const NamedList& list) {
  const std::string_view type = list.dtype == DataType::Unknown ? "" : to_string(list.dtype);
  return fmt::format("{}{}{}[{}]", list.name, list.name.empty() ? "" : ":", type, fmt::join(list.entries, ","));
}

/// Empty if the text is malformed, which the analysis reports.
Names names_in_condition(const std::string& text) try {
  Scope scope;
  Names names;
  parse_condition(text, [&](const std::string& name) { return scope.declare_input(names.emplace_back(name)); });
  return names;
} catch (const std::runtime_error&) {
  return {};
}

std::vector<NamedList> lists_in(std::string_view option, const std::string& text, const Names& dims) try {
  return parse_named_lists(text, dims);
} catch (const InputError& error) {
  throw InputError(fmt::format("{} {}: {}", option, text, error.what()));
}

}  // namespace

ShapeOptions SharedSizes::for_model(const Model& model) {
  const std::scoped_lock lock(mutex_);
  const Names inputs = input_names(model);
  const Names declared_dims = dim_names(model, {});
  ShapeOptions own;
  if (!options_.shapes.empty()) {
    own.shapes = applicable("--shape", options_.shapes, with_node_outputs(inputs, model), declared_dims);
  }
  const Names dims = dim_names(model, own);
  own.dims = applicable("--dim", options_.dims, dims, dims);
  own.values = applicable("--value", options_.values, inputs, dims);
  own.min_shapes = applicable("--min-shape", options_.min_shapes, inputs, dims);
  own.max_shapes = applicable("--max-shape", options_.max_shapes, inputs, dims);
  own.assumptions = applicable_assumptions(dims);
  return own;
}

bool SharedSizes::note(Use use, bool applies, const Names& names) {
  constexpr size_t kMaxNamesSuggested = 1000;
  std::set<std::string>& known = known_names_[use.option];
  if (!applies) known.insert(names.begin(), names.begin() + std::min<ptrdiff_t>(std::ssize(names), kMaxNamesSuggested));
  bool& is_used = is_used_[std::move(use)];
  is_used = is_used || applies;
  return applies;
}

Names SharedSizes::applicable(std::string_view option, const Names& texts, const Names& names, const Names& dims) {
  Names kept;
  for (const std::string& text : texts) {
    std::vector<NamedList> lists = lists_in(option, text, dims);
    const size_t left_out = std::erase_if(lists, [&](const NamedList& list) {
      const auto is_named = [&](const std::string& name) { return name == list.name || matches_glob(name, list.name); };
      return !note({option, text, list.name}, list.name.empty() || std::ranges::any_of(names, is_named), names);
    });
    if (left_out == 0) {
      kept.push_back(text);
    } else {
      std::ranges::transform(lists, std::back_inserter(kept), as_option);
    }
  }
  return kept;
}

Names SharedSizes::applicable_assumptions(const Names& dims) {
  const auto is_dim = [&](const std::string& name) { return std::ranges::find(dims, name) != dims.end(); };
  Names kept;
  for (const std::string& text : options_.assumptions) {
    if (note({"--assume", text, ""}, std::ranges::all_of(names_in_condition(text), is_dim), dims)) kept.push_back(text);
  }
  return kept;
}

std::vector<SharedSizes::Unused> SharedSizes::unused() const {
  std::vector<Unused> found;
  for (const auto& [use, is_used] : is_used_) {
    if (is_used) continue;
    const std::set<std::string>& known = known_names_.at(use.option);
    const std::string choices = suggest(use.name, Names(known.begin(), known.end()));
    const std::string_view kind = use.option == "--dim" ? "a dim" : "an input";
    found.push_back({.option = use.option,
                     .text = use.text,
                     .why = use.name.empty() ? "no model has all of its dims"
                                             : fmt::format("no model has {} '{}'; {}", kind, use.name, choices)});
  }
  return found;
}

}  // namespace onnxscope
