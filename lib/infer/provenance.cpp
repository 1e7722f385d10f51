#include "lib/infer/provenance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "lib/support/error.hpp"

namespace onnxscope {
namespace {

/// A dim of a tensor, or one of its elements.
struct Place {
  const Tensor* tensor = nullptr;
  Dim value;
  std::optional<int64_t> axis;
};

/// The tensors that `tensor` is made from. A body's inputs are made from its owner's.
std::vector<const Tensor*> sources_of(const Tensor& tensor) {
  std::vector<const Tensor*> sources;
  const Step* step = tensor.producer != nullptr ? tensor.producer : tensor.site->owner;
  if (step == nullptr || (tensor.producer == nullptr && tensor.value.stored != nullptr)) return sources;
  if (tensor.producer != nullptr) {
    for (const Run& body : step->bodies) sources.insert(sources.end(), body.outputs.begin(), body.outputs.end());
  }
  sources.insert(sources.end(), step->inputs.begin(), step->inputs.end());
  std::erase(sources, nullptr);
  return sources;
}

void add_places(std::vector<Place>& places, const Tensor* tensor, const Value& value) {
  for (int64_t axis = 0; value.shape && axis < value.shape->rank(); ++axis) {
    places.push_back({.tensor = tensor, .value = simplify((*value.shape)[axis]), .axis = axis});
  }
  for (const Element& element : value.elements ? *value.elements : Elements()) {
    if (const Dim* dim = std::get_if<Dim>(&element)) places.push_back({.tensor = tensor, .value = simplify(*dim)});
    if (const auto* real = std::get_if<std::shared_ptr<const Real>>(&element)) {
      places.push_back({.tensor = tensor, .value = simplify((*real)->numerator)});
    }
  }
  if (!value.sequence) return;
  for (const auto& dim : value.sequence->item_shape.value_or(PartialShape())) {
    if (dim) places.push_back({.tensor = tensor, .value = simplify(*dim)});
  }
}

std::vector<Place> places_before(const Tensor& tensor) {
  std::vector<Place> places;
  for (const Tensor* source : sources_of(tensor)) add_places(places, source, source->value);
  return places;
}

/// Equal numbers may be a coincidence, so a number is followed only along its own axis of the main input.
std::optional<Place> same_number_before(const Place& place) {
  const auto sources = sources_of(*place.tensor);
  const auto source = std::ranges::find(sources, Origin::Data, [](const Tensor* t) { return t->value.origin; });
  const auto& shape = place.tensor->value.shape;
  if (source == sources.end() || !place.axis || !shape) return std::nullopt;
  const auto& before = (*source)->value.shape;
  if (!before || before->rank() != shape->rank() || (*before)[*place.axis] != place.value) return std::nullopt;
  return Place{.tensor = *source, .value = place.value, .axis = place.axis};
}

Place first_with_same_value(Place place) {
  while (true) {
    std::optional<Place> earlier;
    if (place.value.is_constant()) {
      earlier = same_number_before(place);
    } else {
      const std::vector<Place> places = places_before(*place.tensor);
      const auto same = std::ranges::find(places, place.value, &Place::value);
      if (same != places.end()) earlier = *same;
    }
    if (!earlier) return place;
    place = *earlier;
  }
}

std::string note_on(const Analysis& analysis, const Place& place) {
  for (const Symbol* symbol : place.value.symbols()) {
    const auto has_symbol = [&](const Place& earlier) { return earlier.value.mentions(symbol); };
    const bool arises_here =
        symbol->kind != SymbolKind::Input && std::ranges::none_of(places_before(*place.tensor), has_symbol);
    if (!arises_here) continue;
    if (symbol->kind == SymbolKind::Data) return fmt::format("{} depends on data: {}", symbol->name, symbol->why);
    return fmt::format("lost at {}: {}", symbol->node, symbol->why);
  }
  if (place.tensor->producer != nullptr || !place.axis) return {};
  return fmt::format("dim {} of {}", *place.axis, analysis.path(*place.tensor));
}

}  // namespace

std::vector<Derivation> trace_dim(const Analysis& analysis, const Tensor& tensor, int64_t axis) {
  if (!tensor.value.shape) return {};
  std::vector<Derivation> trail;
  std::vector<Place> pending = {{.tensor = &tensor, .value = simplify((*tensor.value.shape)[axis]), .axis = axis}};
  std::unordered_set<const Tensor*> reported;
  while (!pending.empty()) {
    const Place place = first_with_same_value(pending.back());
    pending.pop_back();
    const auto is_listed = [&](const Derivation& d) { return d.tensor == place.tensor && d.value == place.value; };
    if (!reported.insert(place.tensor).second && std::ranges::any_of(trail, is_listed)) continue;
    trail.push_back({.value = place.value, .tensor = place.tensor, .note = note_on(analysis, place)});

    // For each symbol, the longest formula with it that the node was given is what it worked on.
    const std::vector<Place> places = places_before(*place.tensor);
    for (const Symbol* symbol : std::views::reverse(place.value.symbols())) {
      const auto relevance = [&](const Place& p) { return p.value.mentions(symbol) ? p.value.weight() : 0; };
      const auto best = std::ranges::max_element(places, {}, relevance);
      if (best != places.end() && relevance(*best) > 0) pending.push_back(*best);
    }
  }
  return trail;
}

const Tensor& find_tensor(const Analysis& analysis, const std::string& name) {
  const Tensor* found = nullptr;
  std::vector<std::string> paths;
  for_each_tensor(analysis.main, [&](const Tensor& tensor) {
    paths.push_back(analysis.path(tensor));
    const bool by_bare_name = found == nullptr && analysis.model->name_of(tensor.id) == name;
    if (paths.back() == name || by_bare_name) found = &tensor;
  });
  for (const Tensor& tensor : analysis.tensors.items()) {
    if (found == nullptr && tensor.value.stored != nullptr && analysis.path(tensor) == name) found = &tensor;
  }
  if (found == nullptr) throw InputError(fmt::format("there is no tensor '{}'; {}", name, suggest(name, paths)));
  return *found;
}

}  // namespace onnxscope
