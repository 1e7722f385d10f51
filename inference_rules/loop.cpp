// Loop: by induction over the iterations where that is exact, and otherwise by unrolling.
#include <algorithm>

#include "inference_rules/rules.hpp"
#include "inference_rules/shared/containers.hpp"
#include "inference_rules/shared/loop_state.hpp"
#include "lib/symbolic/polynomial.hpp"

namespace onnxscope::rules {
namespace {

constexpr int64_t kMaxUnrolledTrips = 256;
constexpr size_t kFirstCarriedInput = 2;

/// The body's outputs are the condition, the carried values, and then the rows of the scanned outputs.
struct Outcome {
  std::vector<Run> runs;
  std::vector<Value> outputs;
};

size_t carried_count(const InferContext& n) {
  return std::max(n.input_count(), kFirstCarriedInput) - kFirstCarriedInput;
}

/// Nothing if there is no limit, or one so large that it stands for none.
std::optional<Dim> trip_limit(InferContext& n) {
  if (!n.has_input(0)) return std::nullopt;
  const Dim limit = max(n.integer(0), 0);
  return bounds(limit).low >= INT32_MAX ? std::nullopt : std::optional(limit);
}

std::optional<Condition> entry_condition(InferContext& n) {
  if (!n.has_input(1)) return Condition(true);
  n.elements(1);
  return as_condition(n.input(1));
}

std::vector<Value> initial_values(InferContext& n) {
  std::vector<Value> values;
  for (size_t i = kFirstCarriedInput; i < n.input_count(); ++i) {
    n.elements(i);
    values.push_back(n.input(i));
  }
  return values;
}

/// The counter or the condition. ONNX Runtime gives it the shape [1] if the body declares that.
Value control_value(const InferContext& n, size_t position, DataType type, const Dim& content) {
  Value value = Value::scalar(type, content);
  const std::vector<Declaration>& declared = n.node().graph("body").inputs;
  const bool has_shape = position < declared.size() && declared[position].type.shape;
  if (has_shape && declared[position].type.shape->size() == 1) value.shape = Shape{1};
  return value;
}

Run run_trip(InferContext& n, const Dim& trip, std::vector<Value> carried) {
  carried.insert(carried.begin(), {control_value(n, 0, DataType::Int64, trip), control_value(n, 1, DataType::Bool, 1)});
  Run run = n.run_body("body", std::move(carried));
  if (run.outputs.size() != n.output_count() + 1 || n.output_count() < carried_count(n)) {
    n.fail("its body must return the condition and one value for each output");
  }
  return run;
}

Value stacked(const Value& row, const Dim& trips) {
  Value stack = row.emptied();
  if (stack.shape) stack.shape = Shape{trips} + *stack.shape;
  return stack;
}

/// Nothing if some iteration does not decide whether there is another.
std::optional<Outcome> unroll(InferContext& n) {
  const std::optional<Dim> limit = trip_limit(n);
  if (limit && bounds(*limit).low > kMaxUnrolledTrips) return std::nullopt;
  Supposition supposition(n.scope());
  Outcome outcome{.outputs = initial_values(n)};
  std::optional<Condition> goes_on = entry_condition(n);
  for (int64_t trip = 0; trip <= kMaxUnrolledTrips; ++trip) {
    const Condition within_limit = limit ? trip < *limit : Condition(true);
    if (!possibly(within_limit) || (goes_on && goes_on->is_false())) {
      if (trip == 0) return std::nullopt;
      for (size_t i = outcome.outputs.size(); i < n.output_count(); ++i) {
        outcome.outputs.push_back(stacked(outcome.runs.front().outputs[i + 1]->value, trip));
      }
      supposition.keep();
      return outcome;
    }
    if (!goes_on || !surely(*goes_on && within_limit)) break;
    const Run& run = outcome.runs.emplace_back(run_trip(n, trip, outcome.outputs));
    goes_on = as_condition(run.outputs.front()->value);
    for (size_t i = 0; i < outcome.outputs.size(); ++i) outcome.outputs[i] = run.outputs[i + 1]->value;
  }
  return std::nullopt;
}

/// Analyses the body once for an arbitrary iteration.
class Induction {
 public:
  explicit Induction(InferContext& n) : n_(n), limit_(trip_limit(n)) {
    for (const Value& initial : initial_values(n)) states_.emplace_back(initial);
    Symbol trip{.name = "trip", .kind = SymbolKind::Data, .min = 0, .why = "the number of the current trip"};
    if (limit_) trip.max = max(*limit_ - 1, 0);
    trip_ = n.declare(std::move(trip));
  }

  Outcome solve() {
    Run run = settle();
    const std::optional<Dim> exact = exact_trips(run);
    trips_ = exact ? *exact : inexact_trips(run);

    Outcome outcome;
    for (const LoopState& state : states_) outcome.outputs.push_back(state.after(n_, trips_));
    for (size_t i = states_.size(); i < n_.output_count(); ++i) {
      Value& stack = outcome.outputs.emplace_back(stacked(run.outputs[i + 1]->value, trips_));
      if (!stack.shape) continue;
      // All rows must agree, so the first speaks for them. With no rows, runtimes make up the other dims.
      for (Dim& dim : *stack.shape) dim = substitute(dim, trip_.as_symbol(), 0);
      for (int64_t axis = 1; trips_ == 0 && axis < stack.shape->rank(); ++axis) {
        (*stack.shape)[axis] = n_.opaque_dim("the loop runs zero times, which leaves this dim to the runtime");
      }
    }
    complete_ = exact && std::ranges::all_of(states_, &LoopState::is_complete) &&
                std::ranges::all_of(outcome.outputs, &Value::is_resolved);
    run.repeats = trips_;
    outcome.runs.push_back(std::move(run));
    return outcome;
  }

  bool is_complete() const { return complete_; }

  void require_constraints() const { require_where(n_, trips_ >= 1, constraints_); }

 private:
  Run settle() {
    bool forgot_steps = false;
    while (true) {
      try {
        if (auto run = try_guess()) return std::move(*run);
      } catch (const CannotRun&) {
        // The guess may be what failed.
        if (std::exchange(forgot_steps, true)) throw;
        std::ranges::for_each(states_, &LoopState::forget_steps);
      }
    }
  }

  std::optional<Run> try_guess() {
    const Supposition supposition(n_.scope());
    std::vector<Value> before;
    before.reserve(states_.size());
    for (const LoopState& state : states_) before.push_back(state.after(n_, trip_));
    Run run = run_trip(n_, trip_, before);
    bool confirmed = true;
    for (size_t i = 0; i < states_.size(); ++i) {
      confirmed = states_[i].confirm(n_, before[i], run.outputs[i + 1]->value, trip_) && confirmed;
    }
    constraints_ = supposition.new_constraints();
    return confirmed ? std::optional(std::move(run)) : std::nullopt;
  }

  std::optional<Dim> exact_trips(const Run& run) const {
    const auto entry = entry_condition(n_);
    const auto goes_on = as_condition(run.outputs.front()->value);
    if (entry && entry->is_false()) return 0;
    if (!entry || !goes_on) return std::nullopt;
    std::optional<Dim> trips = limit_;
    if (!goes_on->is_true()) {
      const auto last = last_trip(*goes_on);
      if (!last) return std::nullopt;
      trips = min(*last + 1, limit_.value_or(*last + 1));
    }
    if (!trips) return std::nullopt;
    return implies(!*entry, equal(*trips, 0)) ? *trips : select(*entry, *trips, 0);
  }

  Dim inexact_trips(const Run& run) const {
    const auto entry = entry_condition(n_);
    const auto goes_on = as_condition(run.outputs.front()->value);
    const Dim least = entry && entry->is_true() ? min(limit_.value_or(1), 1) : 0;
    const auto is_data = [&](const Symbol* s) { return s->kind == SymbolKind::Data && s != trip_.as_symbol(); };
    if (!entry || !goes_on || std::ranges::any_of((*entry && *goes_on).symbols(), is_data)) {
      return n_.data_dim("trips", "the number of iterations of a loop", least, limit_);
    }
    return n_.opaque_dim("its number of iterations has no closed form; give sizes", least, limit_);
  }

  /// The first iteration after which a condition is false that consists of limits `room - step*trip >= 0`.
  std::optional<Dim> last_trip(const Condition& goes_on) const {
    if (goes_on.is_false()) return 0;
    if (goes_on.kind() == Condition::Kind::All) {
      std::optional<Dim> earliest;
      for (const Condition& limit : goes_on.parts()) {
        const auto last = last_trip(limit);
        if (!last) return std::nullopt;
        earliest = min(earliest.value_or(*last), *last);
      }
      return earliest;
    }
    if (goes_on.kind() != Condition::Kind::NonNegative) return std::nullopt;
    const auto [slope, room] = divide_terms(goes_on.expr(), trip_.as_atom());
    if (!is_older(slope, trip_) || !is_older(room, trip_) || !surely(slope < 0)) return std::nullopt;
    return max(floor_div(room, -slope) + 1, 0);
  }

  InferContext& n_;
  std::optional<Dim> limit_;
  std::vector<LoopState> states_;
  Dim trip_;
  Dim trips_;
  std::vector<Constraint> constraints_;
  bool complete_ = false;
};

void adopt(InferContext& n, Outcome outcome) {
  for (size_t i = 0; i < n.output_count(); ++i) n.set_output(i, std::move(outcome.outputs[i]));
  for (Run& run : outcome.runs) n.keep(std::move(run));
}

/// A body that cannot run leaves only the loop that is never entered.
[[noreturn]] void skip(InferContext& n, const CannotRun& error) {
  const auto limit = trip_limit(n);
  const auto entry = entry_condition(n);
  if (entry && surely(*entry && limit.value_or(1) >= 1)) throw CannotRun(error.failure);
  n.give_up("its body cannot run, so the loop can only run zero times: " + error.failure.why);
}

void loop(InferContext& n) {
  Induction induction(n);
  std::optional<Outcome> outcome;
  try {
    outcome = induction.solve();
  } catch (const CannotRun& error) {
    outcome = unroll(n);
    if (!outcome) skip(n, error);
    adopt(n, std::move(*outcome));
    return;
  }
  if (auto unrolled = induction.is_complete() ? std::nullopt : unroll(n)) {
    adopt(n, std::move(*unrolled));
    return;
  }
  induction.require_constraints();
  adopt(n, std::move(*outcome));
}

}  // namespace

void add_loop_rules(InferRules& rules) {
  rules.add({"Loop"}, loop);
}

}  // namespace onnxscope::rules
