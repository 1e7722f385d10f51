#include "lib/symbolic/printer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/support/checked.hpp"
#include "lib/symbolic/polynomial.hpp"

namespace onnxscope {
namespace {

using Kind = Condition::Kind;

enum class Form : uint8_t { Plain, Product, Quotient, Remainder };

/// One summand.
struct Part {
  int64_t coefficient = 1;
  std::string text;
  Form form = Form::Plain;
};

struct Parts {
  std::vector<Part> summands;
  int64_t offset = 0;
};

uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

std::string as_factor(const Part& part) {
  return part.form == Form::Quotient || part.form == Form::Remainder ? '(' + part.text + ')' : part.text;
}

std::string join(Parts parts) {
  std::ranges::stable_partition(parts.summands, [](const Part& part) { return part.coefficient > 0; });
  std::string text;
  const bool offset_leads = parts.summands.empty() || (parts.summands.front().coefficient < 0 && parts.offset > 0);
  if (offset_leads) text = std::to_string(parts.offset);
  for (const Part& part : parts.summands) {
    const bool negative = part.coefficient < 0;
    const bool unary_minus = negative && text.empty();
    if (!text.empty()) text += negative ? " - " : " + ";
    if (unary_minus) text += '-';
    const bool scaled = magnitude(part.coefficient) != 1;
    if (scaled) text += fmt::format("{}*", magnitude(part.coefficient));
    text += scaled || unary_minus ? as_factor(part) : part.text;
  }
  if (!offset_leads && parts.offset != 0) {
    text += fmt::format(" {} {}", parts.offset < 0 ? '-' : '+', magnitude(parts.offset));
  }
  return text;
}

Parts regroup(const Expr& e);

std::string as_operand(const Expr& e) {
  const Atom* atom = e.as_atom();
  const bool plain = (atom != nullptr && atom->kind != AtomKind::Quotient) || (e.is_constant() && e.offset() >= 0);
  return plain ? to_string(e) : '(' + to_string(e) + ')';
}

Part quotient_part(const Expr& numerator, const Expr& divisor) {
  return {.text = as_operand(numerator) + "//" + as_operand(divisor), .form = Form::Quotient};
}

Part atom_part(const Atom& atom) {
  if (atom.kind == AtomKind::Symbol) return {.text = atom.symbol->name};
  if (atom.kind == AtomKind::Quotient) return quotient_part(atom.numerator(), atom.divisor());
  std::string_view function = "broadcast";
  if (atom.kind != AtomKind::Broadcast) function = atom.kind == AtomKind::Min ? "min" : "max";
  std::string text = to_string(atom.operands.front());
  for (const Expr& operand : std::span(atom.operands).subspan(1)) {
    text = fmt::format("{}({}, {})", function, text, operand);
  }
  return {.text = text};
}

Part term_part(const Term& term) {
  Part part = atom_part(*term.factors.front());
  for (const Atom* factor : std::span(term.factors).subspan(1)) {
    part = {.text = as_factor(part) + '*' + as_factor(atom_part(*factor)), .form = Form::Product};
  }
  part.coefficient = term.coefficient;
  return part;
}

/// Finds `k*(x - d*(x//d))`, and writes it `k*(x % d)`.
std::optional<Parts> with_remainder(const Expr& e) {
  for (const Term& term : e.terms()) {
    for (const Atom* atom : term.factors) {
      if (atom->kind != AtomKind::Quotient) continue;
      const auto times = divide_exactly(-divide_terms(e, atom).quotient, atom->divisor());
      if (!times || !times->is_constant()) continue;
      const Expr remainder = atom->numerator() - atom->divisor() * atom->expr;
      const Expr rest = e - *times * remainder;
      if (rest.terms().size() + remainder.terms().size() != e.terms().size()) continue;
      Parts parts = regroup(rest);
      parts.summands.push_back({.coefficient = times->offset(),
                                .text = as_operand(atom->numerator()) + " % " + as_operand(atom->divisor()),
                                .form = Form::Remainder});
      return parts;
    }
  }
  return std::nullopt;
}

/// Undoes the normal form's split of `(3*x - 1)//2` into `x + (x + 1)//2 - 1`.
std::optional<Parts> as_one_quotient(const Expr& e) {
  for (const Term& term : e.terms()) {
    const Atom* atom = term.factors.front();
    if (magnitude(term.coefficient) != 1 || term.factors.size() != 1 || atom->kind != AtomKind::Quotient) continue;
    const Expr& x = atom->numerator();
    const Expr& d = atom->divisor();
    if (!d.is_constant()) continue;
    const Expr whole = (term.coefficient > 0 ? x : d - 1 - x) + (e - from_term(term)) * d;
    const bool offset_fits = x.offset() != 0 || whole.offset() == 0 || e.terms().size() > 1;
    const bool no_longer = whole.terms().size() <= x.terms().size() && offset_fits;
    if (no_longer) return Parts{.summands = {quotient_part(whole, d)}};
  }
  return std::nullopt;
}

Parts plain_parts(const Expr& e) {
  Parts parts{.offset = e.offset()};
  for (const Term& term : e.terms()) parts.summands.push_back(term_part(term));
  return parts;
}

Parts regroup(const Expr& e) {
  if (e.as_atom() != nullptr) return plain_parts(e);
  try {
    if (auto parts = with_remainder(e)) return *parts;
    if (auto parts = as_one_quotient(e)) return *parts;
    return plain_parts(e);
  } catch (const Unknown&) {
    return plain_parts(e);
  }
}

std::string comparison_text(Kind kind, const Expr& e) {
  const Parts parts = with_remainder(e).value_or(plain_parts(e));
  Parts left;
  Parts right{.offset = checked::sub(0, parts.offset)};
  for (Part part : parts.summands) {
    Parts& side = part.coefficient > 0 ? left : right;
    part.coefficient = checked::abs(part.coefficient);
    side.summands.push_back(std::move(part));
  }
  // The side with fewer summands goes first, and the constant goes last.
  const bool mirrored =
      left.summands.empty() || (!right.summands.empty() && right.summands.size() < left.summands.size());
  if (mirrored) {
    std::swap(left.summands, right.summands);
    right.offset = parts.offset;
  }
  std::string_view relation = mirrored ? "<=" : ">=";
  if (kind != Kind::NonNegative) relation = kind == Kind::Zero ? "==" : "!=";
  if (relation == "<=" && left.summands.front().form == Form::Remainder) {
    relation = "<";
    right.offset = checked::add(right.offset, 1);
  }
  return fmt::format("{} {} {}", join(left), relation, join(right));
}

}  // namespace

std::string to_string(const Expr& e) {
  return e.is_constant() ? std::to_string(e.offset()) : join(regroup(e));
}

std::string to_factor_string(const Expr& e) {
  const bool is_product = e.terms().size() == 1 && e.offset() == 0 && e.as_atom() == nullptr;
  return is_product ? to_string(e) : as_operand(e);
}

std::string to_string(const Condition& condition) {
  if (condition.is_true()) return "0 == 0";
  if (condition.is_false()) return "0 == 1";
  if (condition.is_comparison()) return comparison_text(condition.kind(), condition.expr());
  std::string text;
  for (const Condition& part : condition.parts()) {
    if (!text.empty()) text += condition.kind() == Kind::All ? " and " : " or ";
    text += part.is_comparison() ? to_string(part) : '(' + to_string(part) + ')';
  }
  return text;
}

}  // namespace onnxscope
