#include <array>
#include <unordered_set>

#include "lib/infer/annotations.hpp"
#include "lib/infer/provenance.hpp"
#include "lib/report/format/json.hpp"
#include "lib/report/infer/infer_report.hpp"
#include "lib/symbolic/printer.hpp"

namespace onnxscope {
namespace {

Json names_of(const Analysis& analysis, const std::vector<const Tensor*>& tensors) {
  Json names = Json::array();
  for (const Tensor* tensor : tensors) names.push_back(analysis.path(*tensor));
  return names;
}

Json symbols_json(const Analysis& analysis, const Summary& summary) {
  constexpr std::array kKinds = {"input", "data", "opaque"};
  Json symbols = Json::object();
  for (const Symbol* symbol : summary.symbols) {
    Json entry = {{"kind", kKinds.at(static_cast<size_t>(symbol->kind))}};
    if (symbol->kind == SymbolKind::Input) {
      const auto input = std::ranges::find(analysis.input_symbols, symbol, &InputSymbol::symbol);
      if (input->original_name != symbol->name) entry["original_name"] = input->original_name;
    } else {
      entry["node"] = symbol->node;
      entry["why"] = symbol->why;
      if (symbol->min) entry["min"] = to_json(*symbol->min);
      if (symbol->max) entry["max"] = to_json(*symbol->max);
      if (symbol->definition) entry["definition"] = to_string(*symbol->definition);
    }
    append(symbols, symbol->name, std::move(entry));
  }
  return symbols;
}

Json constraints_json(const Analysis& analysis) {
  constexpr std::array kKinds = {"required", "given", "assumed", "representable"};
  Json constraints = Json::array();
  for (const Constraint& constraint : analysis.constraints) {
    const Reason& reason = constraint.reason;
    Json entry = {{"holds", to_string(constraint.holds)},
                  {"node", reason.node.empty() ? Json() : Json(reason.node)},
                  {"kind", kKinds.at(static_cast<size_t>(reason.kind))},
                  {"why", reason.why}};
    if (const std::string advice = plain_advice(constraint); !advice.empty()) entry["advice"] = advice;
    constraints.push_back(std::move(entry));
  }
  return constraints;
}

Json tensor_json(const MergedTensor& tensor) {
  const Value& value = tensor.first->value;
  Json entry = Json::object();
  append(entry, "dtype", value.kind == ValueKind::Tensor ? to_json(value.dtype) : Json());
  append(entry, "shape", to_json(tensor.shape()));
  if (value.kind == ValueKind::Map) entry["map"] = true;
  if (value.present) entry["optional"] = true;
  if (value.is_from_file) entry["from_file"] = true;
  if (value.sequence) {
    entry["sequence"] = {{"length", to_json(value.sequence->length)},
                         {"dtype", to_json(value.dtype)},
                         {"shape", to_json(value.sequence->item_shape)}};
  }
  return entry;
}

Json tensors_json(const Analysis& analysis) {
  const std::vector<MergedTensor> merged = merged_tensors(analysis);
  // A path could be the name of a tensor of the main graph, which then keeps it.
  std::unordered_set<std::string_view> outer_names;
  for (const MergedTensor& tensor : merged) {
    if (tensor.first->site->owner == nullptr) outer_names.insert(analysis.model->name_of(tensor.first->id));
  }
  Json tensors = Json::object();
  tensors.get_ref<Json::object_t&>().reserve(merged.size());
  for (const MergedTensor& tensor : merged) {
    const std::string path = analysis.path(*tensor.first);
    if (tensor.first->site->owner == nullptr || !outer_names.contains(path)) append(tensors, path, tensor_json(tensor));
  }
  return tensors;
}

Json output_limits_json(const Analysis& analysis) {
  Json limits = Json::object();
  std::unordered_set<const Tensor*> listed;
  for (const Tensor* output : analysis.main.outputs) {
    if (!listed.insert(output).second) continue;
    const auto [shape, elements] = size_limit(output->value);
    append(limits, analysis.path(*output),
           {{"shape", to_json(shape)}, {"elements", elements ? to_json(*elements) : Json()}});
  }
  return limits;
}

Json why_json(const Analysis& analysis, const Tensor& tensor) {
  Json dims = Json::array();
  const Value& value = tensor.value;
  for (int64_t axis = 0; value.shape && axis < value.shape->rank(); ++axis) {
    Json& trail = dims.emplace_back(Json::array());
    for (const auto& [dim, place, note] : trace_dim(analysis, tensor, axis)) {
      const Json node = place->producer != nullptr ? Json(path(*place->producer)) : Json();
      trail.push_back({{"value", to_json(dim)}, {"tensor", analysis.path(*place)}, {"node", node}, {"note", note}});
    }
  }
  Json why = {{"tensor", analysis.path(tensor)}, {"dims", dims}};
  if (value.cause) why["lost"] = {{"node", value.cause->node}, {"why", value.cause->why}};
  return why;
}

Json error_json(const Failure& failure, const SizeAdvice& advice) {
  Json error = to_json(failure);
  error["broken"] = advice.broken;
  Json& nearest = error["nearest"] = Json::object();
  for (const auto& [symbol, given, below, above] : advice.nearest) {
    nearest[symbol] = {
        {"given", given}, {"below", below ? Json(*below) : Json()}, {"above", above ? Json(*above) : Json()}};
  }
  return error;
}

}  // namespace

std::string infer_json(const Analysis& analysis, const Summary& summary, const SizeAdvice& advice, const Tensor* why) {
  Json document = {{"schema", kJsonSchema},
                   {"inputs", names_of(analysis, analysis.main.inputs)},
                   {"outputs", names_of(analysis, analysis.main.outputs)},
                   {"symbols", symbols_json(analysis, summary)},
                   {"constraints", constraints_json(analysis)},
                   {"constraints_complete", !analysis.first_unchecked && summary.root_causes.empty()},
                   {"output_limits", output_limits_json(analysis)},
                   {"unresolved", Json::array()},
                   {"warnings", analysis.warnings}};
  for (const auto& [cause, affected] : summary.root_causes) {
    document["unresolved"].push_back({{"node", cause.node}, {"why", cause.why}, {"tensors", affected}});
  }
  if (analysis.failure) document["error"] = error_json(*analysis.failure, advice);
  if (why != nullptr) document["why"] = why_json(analysis, *why);
  document["tensors"] = tensors_json(analysis);
  return to_text(document);
}

}  // namespace onnxscope
