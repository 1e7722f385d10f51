// Recurrent cells: every weight of W and R takes part in one MAC for each step and sequence.
#include "profilers/rules.hpp"

namespace onnxscope::costs {
namespace {

// Per gate: the sum of both products, the bias, the activation, and its part in the new state.
constexpr int kOpsPerGate = 4;

Cost recurrent(const CostContext& n) {
  const Count steps(n.input(0).before(2));
  const Shape& w = n.input(1);
  const Dim gates = w[n.node().domain == kMicrosoft ? 2 : 1];
  return {.macs = steps * (Count(w) + Count(n.input(2))), .other_ops = steps * w[0] * gates * kOpsPerGate};
}

}  // namespace

void add_recurrent_rules(CostRules& rules) {
  rules.add({"RNN", "GRU", "LSTM"}, {.cost = recurrent, .contracts = true, .values = {0, 1, 2, 3, 7}});
  rules.add(kMicrosoft, {"DynamicQuantizeLSTM"}, {.cost = recurrent, .contracts = true, .values = {0, 1, 2, 3, 7}});
  rules.add(kMicrosoft, {"AttnLSTM"},
            {.cost = data_dependent, .contracts = true, .values = {0, 1, 2, 3, 7, 8, 9, 10, 11, 13}});
}

}  // namespace onnxscope::costs
