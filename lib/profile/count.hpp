// A number of operations or bytes. Totals outgrow 64 bits, and read better with their factors kept apart.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/infer/shape.hpp"
#include "lib/support/compiler.hpp"
#include "lib/symbolic/at_sizes.hpp"

namespace onnxscope {

/// A sum of `128-bit coefficient * product of dims`. Arithmetic throws Unknown past 128 bits.
class Count {
 public:
  Count() = default;
  template <std::integral Integer>
  Count(Integer number) : Count(Dim(number)) {}
  Count(const Dim& given);
  static Count of(Wide number);
  /// The number of elements, times `each`.
  explicit Count(const Shape& shape, int each = 1);

  std::optional<Wide> number() const;
  bool is_zero() const { return terms().empty(); }
  bool depends_on_data() const;
  /// It holds an opaque symbol that has no definition.
  bool is_unknown() const;
  /// The opaque symbols in it that have one.
  std::vector<const Symbol*> defined_symbols() const;
  Count with(AtSizes& sizes) const;
  /// Over the inputs alone, where it also depends on data. The largest is missing if there is no bound.
  Count smallest() const;
  std::optional<Count> largest() const;
  /// The greatest value at any size that the constraints allow.
  std::optional<Wide> limit() const;

  /// Its value with each symbol at a typical size. Serves to order formulas, and is never reported.
  double weight() const;
  /// True if it is at least `other` term by term, and so at every size.
  bool covers(const Count& other) const;
  /// `*this / whole`, if that is the same at every size.
  std::optional<double> ratio_to(const Count& whole) const;

  /// Nothing unless it divides every term.
  std::optional<Count> divided_by(int64_t divisor) const;

  Count& operator+=(const Count& other);
  Count& operator-=(const Count& other);
  friend Count operator+(Count a, const Count& b) { return a += b; }
  friend Count operator*(const Count& a, const Count& b);
  bool operator==(const Count& other) const;
  size_t hash() const;

  /// In the grammar of dims.
  friend std::string to_string(const Count& count);

 private:
  struct Product {
    Wide coefficient = 1;
    std::vector<Dim> factors;  // sorted; none is a constant or has a constant factor

    bool operator==(const Product&) const = default;
  };

  struct Terms {
    std::vector<Product> products;  // fewest factors first
    std::optional<double> weight;   // once it has been asked for
  };

  std::span<const Product> terms() const { return terms_ ? terms_->products : std::span<const Product>(); }
  /// For changing them.
  std::vector<Product>& own_terms();
  bool mentions(const std::function<bool(const Symbol*)>& is_sought) const;
  void add(Wide coefficient, const std::vector<Dim>& factors = {});
  /// Nothing if `replace` gives nothing for a factor.
  std::optional<Count> map_factors(const std::function<std::optional<Dim>(const Dim&)>& replace) const;

  std::shared_ptr<Terms> terms_;  // shared among copies until one is changed
};

inline std::string format_as(const Count& count) {
  return to_string(count);
}

}  // namespace onnxscope
