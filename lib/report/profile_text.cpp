// A profile for people: in a terminal, and in Markdown.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "lib/report/profile_report.hpp"

namespace onnxscope {
namespace {

constexpr size_t kLongestFormulaInCell = 56;
constexpr size_t kLongestFormulaInSummary = 400;
constexpr size_t kPeakTensorsListed = 3;
constexpr size_t kUncountedKindsListed = 8;
constexpr size_t kLabelWidth = 13;

using NumberFormat = std::string (*)(Wide);

std::string count_text(const Count& count, NumberFormat format, size_t longest) {
  if (const auto number = count.number()) return format(*number);
  const std::string formula = to_string(count);
  return formula.size() <= longest ? formula : "(long formula)";
}

std::string figure_text(const Figure& figure, NumberFormat format, size_t longest = kLongestFormulaInCell) {
  if (!figure.complete)
    return figure.count.is_zero() ? "?" : "at least " + count_text(figure.count.smallest(), format, longest);
  if (!figure.count.depends_on(SymbolKind::Data)) return count_text(figure.count, format, longest);
  const std::string least = count_text(figure.count.smallest(), format, longest);
  const auto most = figure.count.largest();
  return most ? fmt::format("{} to {}", least, count_text(*most, format, longest)) : "at least " + least;
}

std::string unless_zero(const Figure& figure, NumberFormat format) {
  return figure.complete && figure.count.is_zero() ? "" : figure_text(figure, format);
}

std::string share_text(const std::optional<double>& share) {
  return share.value_or(0) > 0 ? as_percent(share.value_or(0)) : "";
}

Figure bytes_moved(const Costs& costs) {
  Figure moved = costs.bytes_read;
  return moved += costs.bytes_written;
}

bool has_formulas(const Profile& profile) {
  const Costs& total = profile.total;
  return (total.macs.count + total.other_ops.count + total.bytes_written.count)
      .smallest()
      .depends_on(SymbolKind::Input);
}

std::string kind_cell(const Row& row) {
  return row.node != nullptr ? std::string(row.node->step->node->op) : counted(row.node_count, "node");
}

std::string params_cell(const Row& row) {
  std::string own = row.costs.params > 0 ? with_separators(row.costs.params) : "";
  if (row.node == nullptr || row.costs.reused_params == 0) return own;
  return fmt::format("({} reused){}{}", with_separators(row.costs.reused_params), own.empty() ? "" : " ", own);
}

std::string intensity_cell(const Row& row) {
  const auto intensity = row.costs.intensity();
  return intensity ? fmt::format("{:.1f}", *intensity) : "";
}

std::string time_cell(const Row& row) {
  return bound_by(row.costs).empty() ? "" : as_duration(row.costs.seconds.value_or(0));
}

std::string zeros_cell(const Row& row) {
  const auto share = row.costs.zero_share();
  return share ? as_percent(*share) : "";
}

std::string pattern_cell(const Row& row) {
  return row.node != nullptr && row.node->two_of_four == true ? "yes" : "";
}

std::string output_cell(const Row& row) {
  return row.node != nullptr ? shapes_text({row.node->step->output(0)}) : "";
}

/// A column of the main table.
struct Field {
  bool shown = true;
  Column column;
  std::function<std::string(const Row&)> cell;
};

std::vector<Field> fields_for(const ProfileReport& report) {
  const Costs& total = report.profile->total;
  const bool by_node = report.by == GroupBy::Node;
  const bool numbers = !has_formulas(*report.profile);
  const bool shares =
      std::ranges::all_of(report.rows, [&](const Row& row) { return row.costs.macs_share(total).has_value(); });
  const bool timed = total.seconds.has_value();
  const bool sparse = total.effective_macs.has_value();
  const auto right = [](const char* title, int drop_order = 0) {
    return Column{.title = title, .numeric = true, .drop_order = drop_order};
  };
  const auto figure = [](Figure Costs::* member, NumberFormat format) {
    return [=](const Row& row) { return unless_zero(row.costs.*member, format); };
  };
  const auto effective_macs = [](const Row& row) {
    return unless_zero({.count = row.costs.effective_macs.value_or(0)}, with_separators);
  };
  std::vector<Field> fields = {
      {true, {.title = std::string(to_string(report.by)), .shrinks = true}, &Row::name},
      {by_node, {"op"}, kind_cell},
      {!by_node, right("nodes"), [](const Row& row) { return with_separators(row.node_count); }},
      {true, {"MACs", numbers}, figure(&Costs::macs, with_separators)},
      {shares, right("%"), [&](const Row& row) { return share_text(row.costs.macs_share(total)); }},
      {true, right("params"), params_cell},
      {total.params > 0, right("%", 3), [&](const Row& row) { return share_text(row.costs.params_share(total)); }},
      {numbers, right("other ops", 4), figure(&Costs::other_ops, with_si_prefix)},
      {numbers, right("read", 2), figure(&Costs::bytes_read, as_bytes)},
      {numbers, right("written", 1), figure(&Costs::bytes_written, as_bytes)},
      {timed, right("ops/byte", 6), intensity_cell},
      {timed, right("time >="), time_cell},
      {timed, {"bound by"}, [](const Row& row) { return std::string(bound_by(row.costs)); }},
      {sparse, right("zeros"), zeros_cell},
      {sparse && by_node, {"2:4"}, pattern_cell},
      {sparse, {"effective MACs", numbers}, effective_macs},
      {numbers && by_node, {.title = "output", .drop_order = 5}, output_cell},
  };
  std::erase_if(fields, [](const Field& field) { return !field.shown; });
  return fields;
}

Table rows_table(const ProfileReport& report) {
  const std::vector<Field> fields = fields_for(report);
  std::vector<Column> columns;
  for (const Field& field : fields) columns.push_back(field.column);
  Table table(columns);
  const auto add = [&](const Row& row, Tone tone) {
    std::vector<std::string> cells;
    for (const Field& field : fields) cells.push_back(field.cell(row));
    table.add(std::move(cells), tone);
  };
  for (const Row& row : report.rows) add(row, row.is_remainder ? Tone::Faint : Tone::Plain);
  add({.name = "total", .node_count = report.profile->nodes.size(), .costs = report.profile->total}, Tone::Strong);
  return table;
}

Table sweep_table(const std::vector<SweepPoint>& points) {
  std::vector<Column> columns;
  for (const auto& [symbol, size] : points.front().sizes) columns.push_back({.title = symbol->name, .numeric = true});
  for (const char* title : {"MACs", "other ops", "bytes moved", "peak activations"})
    columns.push_back({.title = title, .numeric = true});
  columns.emplace_back();
  Table table(columns);
  for (const SweepPoint& point : points) {
    std::vector<std::string> cells;
    for (const auto& [symbol, size] : point.sizes) cells.push_back(std::to_string(size));
    if (point.broken.empty()) {
      cells.insert(cells.end(), {figure_text(point.macs, with_separators), figure_text(point.other_ops, with_si_prefix),
                                 figure_text(point.bytes_moved, as_bytes), figure_text(point.peak_bytes, as_bytes)});
    } else {
      cells.insert(cells.end(), {"", "", "", "", "the model needs " + point.broken});
    }
    table.add(std::move(cells), point.broken.empty() ? Tone::Plain : Tone::Warning);
  }
  return table;
}

struct Fact {
  std::string label;
  std::string text;
  Tone tone = Tone::Plain;
};

std::string in_full(Wide number) {
  return number < 1000 ? with_separators(number)
                       : fmt::format("{} ({})", with_separators(number), with_si_prefix(number));
}

std::string weights_text(const Profile& profile) {
  std::vector<std::string> types;
  for (const auto& [dtype, total] : profile.weights_by_type)
    types.push_back(fmt::format("{} {}", as_bytes(total.bytes), dtype));
  std::string text =
      fmt::format("{}; {} at 16 bits, {} at 8, {} at 4", fmt::join(types, " + "), as_bytes(bytes_at(profile, 16)),
                  as_bytes(bytes_at(profile, 8)), as_bytes(bytes_at(profile, 4)));
  if (profile.other_constant_bytes * 100 > profile.total.weight_bytes) {
    text += fmt::format("; and {} of scales and other constants", as_bytes(profile.other_constant_bytes));
  }
  return text;
}

void add_memory_facts(std::vector<Fact>& facts, const Profile& profile) {
  const Peak& peak = profile.peak;
  if (peak.step != nullptr) {
    std::string size = figure_text({.count = peak.bytes, .complete = peak.exact}, as_bytes, kLongestFormulaInSummary);
    if (peak.at_most && !peak.exact)
      size += " and at most " + count_text(*peak.at_most, as_bytes, kLongestFormulaInSummary);
    const bool is_formula = !peak.bytes.smallest().number();
    facts.push_back(
        {.label = "activations",
         .text = fmt::format("{}{} at the peak, in {}", size, is_formula ? " bytes" : "", path(*peak.step))});
    const size_t listed = std::min(peak.live.size(), is_formula ? 0 : kPeakTensorsListed);
    for (const Lifetime& live : std::span(peak.live).first(listed)) {
      const std::string name = profile.analysis->path(*live.tensor);
      facts.push_back(
          {.text = fmt::format("{} in {}", figure_text({.count = live.bytes}, as_bytes), name), .tone = Tone::Faint});
    }
    if (listed > 0 && listed < peak.live.size())
      facts.push_back({.text = fmt::format("and {} more", peak.live.size() - listed), .tone = Tone::Faint});
  }
  if (profile.arena_bytes)
    facts.push_back(
        {.label = "arena", .text = as_bytes(*profile.arena_bytes) + " holds all activations, with buffers reused"});
  if (const auto& cache = profile.kv_cache) {
    const std::string size = count_text(cache->bytes_per_token, with_separators, kLongestFormulaInSummary);
    facts.push_back({.label = "KV cache",
                     .text = fmt::format("{} bytes per token, in {}", size, counted(cache->tensors, "tensor"))});
  }
}

void add_uncounted_facts(std::vector<Fact>& facts, const Profile& profile) {
  std::map<std::string, std::vector<const NodeCost*>> kinds;
  for (const NodeCost& node : profile.nodes) {
    if (!node.why_incomplete.empty()) kinds[node.why_incomplete].push_back(&node);
  }
  size_t listed = 0;
  for (const auto& [why, nodes] : kinds) {
    if (++listed > kUncountedKindsListed) break;
    const std::string others = nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "";
    facts.push_back({.label = listed == 1 ? "not counted" : "",
                     .text = fmt::format("{} ({}){}: {}", nodes.front()->name,
                                         nodes.front()->step->node->qualified_op(), others, why),
                     .tone = Tone::Warning});
  }
}

std::vector<Fact> facts_of(const ProfileReport& report) {
  const Profile& profile = *report.profile;
  const Costs& total = profile.total;
  std::vector<Fact> facts = {
      {.label = "MACs", .text = figure_text(total.macs, in_full, kLongestFormulaInSummary)},
      {.label = "other ops", .text = figure_text(total.other_ops, in_full, kLongestFormulaInSummary)},
      {.label = "parameters", .text = in_full(total.params)}};
  if (total.params > 0) facts.push_back({.label = "weights", .text = weights_text(profile)});
  add_memory_facts(facts, profile);
  if (const auto intensity = total.intensity()) {
    facts.push_back({.label = "intensity",
                     .text = fmt::format("{:.1f} operations per byte, of {} moved", *intensity,
                                         figure_text(bytes_moved(total), as_bytes))});
  }
  if (total.seconds && *total.seconds > 0) {
    facts.push_back(
        {.label = "time",
         .text = fmt::format("at least {} without fusion, {} of it bound by memory. A bound, not a prediction.",
                             as_duration(*total.seconds),
                             as_percent(total.memory_bound_seconds.value_or(0) / *total.seconds))});
  }
  if (const auto zeros = total.zero_share()) {
    const auto patterned = std::ranges::count(profile.nodes, std::optional(true), &NodeCost::two_of_four);
    facts.push_back(
        {.label = "sparsity",
         .text = fmt::format("{} of {} weights are 0, which leaves {} MACs; {} with a 2:4 pattern", as_percent(*zeros),
                             with_separators(total.inspected_params),
                             count_text(total.effective_macs.value_or(0), with_separators, kLongestFormulaInSummary),
                             counted(patterned, "node"))});
  }
  if (!profile.excluded_ops.empty())
    facts.push_back({.label = "left out", .text = fmt::format("{}", fmt::join(profile.excluded_ops, ", "))});
  add_uncounted_facts(facts, profile);
  for (const std::string& note : profile.notes) facts.push_back({.label = "note", .text = note, .tone = Tone::Warning});
  for (const BudgetResult& result : report.budgets) {
    facts.push_back({.label = "budget", .text = budget_text(result), .tone = result.passes() ? Tone::Good : Tone::Bad});
  }
  return facts;
}

std::vector<std::string> remarks_of(const ProfileReport& report) {
  std::vector<std::string> remarks = report.sweep.empty() ? report.remarks : std::vector<std::string>();
  std::vector<std::string> open;
  for (const InputSymbol& input : report.profile->analysis->input_symbols) {
    const bool swept = !report.sweep.empty() &&
                       std::ranges::count(report.sweep.front().sizes, input.symbol, &Bindings::value_type::first) > 0;
    const bool is_free = simplify(input.symbol->atom->expr).as_symbol() == input.symbol;
    if (!input.pinned && !swept && is_free) open.push_back(input.symbol->name + "=N");
  }
  if (has_formulas(*report.profile) && !open.empty()) {
    remarks.push_back(
        fmt::format("For numbers, add --dim {} or --shape. --json has long formulas in full.", fmt::join(open, ",")));
  }
  return remarks;
}

Table main_table(const ProfileReport& report) {
  return report.sweep.empty() ? rows_table(report) : sweep_table(report.sweep);
}

}  // namespace

std::string profile_text(const ProfileReport& report, const Style& style) {
  std::string text = main_table(report).to_text(style) + '\n';
  for (const auto& [label, fact, tone] : facts_of(report)) {
    text += style.paint(Tone::Strong, fmt::format("{:{}}", label, kLabelWidth)) + style.paint(tone, fact) + '\n';
  }
  const std::vector<std::string> remarks = remarks_of(report);
  if (!remarks.empty()) text += '\n';
  for (const std::string& remark : remarks) text += style.paint(Tone::Faint, remark) + '\n';
  return text;
}

std::string profile_markdown(const ProfileReport& report) {
  std::string text = main_table(report).to_markdown() + '\n';
  for (const Fact& fact : facts_of(report)) {
    text += fact.label.empty() ? "  - " : fmt::format("- **{}:** ", fact.label);
    text += markdown_text(printable(fact.text)) + '\n';
  }
  for (const std::string& remark : remarks_of(report)) text += '\n' + markdown_text(printable(remark)) + '\n';
  return text;
}

}  // namespace onnxscope
