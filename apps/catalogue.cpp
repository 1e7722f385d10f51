// The commands that list: targets, explain and ops.
#include "lib/report/catalogue/catalogue.hpp"

#include <algorithm>
#include <mutex>

#include "apps/commands.hpp"
#include "apps/each_model.hpp"
#include "lib/targets/targets.hpp"

namespace onnxscope {

ExitCode run(const TargetsCommand& command, Console& console) {
  const std::vector<Target> targets = find_targets("all");
  console.write(command.json ? targets_json(targets) : targets_text(targets, console.style()));
  return kSuccess;
}

ExitCode run(const ExplainCommand& command, Console& console) {
  std::vector<const Rule*> rules = all_rules();
  const std::string family = command.rule == "cpu" ? "ort/" : command.rule + '/';
  if (!command.rule.empty()) std::erase_if(rules, [&](const Rule* rule) { return !rule->id.starts_with(family); });
  const bool is_list = !rules.empty();
  if (!is_list) rules = {&find_rule(command.rule)};
  if (command.json) {
    console.write(rules_json(rules));
  } else {
    console.write(is_list ? rule_list_text(rules, console.style()) : rule_text(*rules.front(), console.style()));
  }
  return kSuccess;
}

ExitCode run(const OpsCommand& command, Console& console) {
  OperatorUses uses;
  std::mutex turn;
  const bool all_read =
      for_each_model(command.models, command.shapes, console, [&](size_t /*position*/, const AnalyzedModel& opened) {
        const std::scoped_lock lock(turn);
        add_operator_uses(opened.analysis, uses);
      });
  if (!all_read) return kBadInput;
  if (command.json) {
    console.write(operators_json(uses), command.output);
  } else {
    console.write(command.ort_config ? operators_ort_config(uses) : operators_text(uses, console.style(command.output)),
                  command.output);
  }
  return kSuccess;
}

}  // namespace onnxscope
