// The formulas of statistics_kernel.h, for any type of real number. It has no include guard:
// statistics_kernel.cc includes it once for each instruction set, inside that set's namespace.

// With this many separate results the compiler may use vectors, and any width rounds alike.
constexpr std::size_t kStrands = 16;

template <class Real, class Term, class Merge>
Real fold(std::size_t count, Term term, Merge merge) {
  std::array<Real, kStrands> strands{};
  std::size_t i = 0;
  for (; i + kStrands <= count; i += kStrands) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < kStrands; ++j) strands[j] = merge(strands[j], term(i + j));
  }
  Real result = 0;
  for (; i < count; ++i) result = merge(result, term(i));
  for (const Real strand : strands) result = merge(result, strand);
  return result;
}

template <class Real>
Real evaluate(Formula formula, const Operands<Real>& operands) {
  const Real* x = operands.x;
  const Real* y = operands.y;
  const Real a = operands.a;
  const Real b = operands.b;
  const auto sum = [&](auto term) HWY_ATTR {
    return fold<Real>(operands.count, term, [](Real p, Real q) HWY_ATTR { return p + q; });
  };
  const auto largest = [&](auto term) HWY_ATTR {
    return fold<Real>(operands.count, term, [](Real p, Real q) HWY_ATTR { return p > q ? p : q; });
  };
  const auto count = [&](auto holds) HWY_ATTR {
    return sum([=](std::size_t i) HWY_ATTR { return holds(i) ? Real(1) : Real(0); });
  };
  const auto distance = [=](std::size_t i) HWY_ATTR { return std::abs(x[i] - y[i]); };
  const auto relative = [=](std::size_t i)
                            HWY_ATTR { return distance(i) / (y[i] == 0 ? a : std::abs(y[i])); };
  switch (formula) {
    case Formula::kSumOfSizes: return sum([=](std::size_t i) HWY_ATTR { return std::abs(x[i]); });
    case Formula::kSumOfOffsets: return sum([=](std::size_t i) HWY_ATTR { return x[i] - a; });
    case Formula::kSumOfSquaredOffsets:
      return sum([=](std::size_t i) HWY_ATTR { return (x[i] - a) * (x[i] - a); });
    case Formula::kCountBetween:
      return count([=](std::size_t i) HWY_ATTR { return x[i] >= a && x[i] <= b; });
    case Formula::kSumOfProducts: return sum([=](std::size_t i) HWY_ATTR { return x[i] * y[i]; });
    case Formula::kSumOfDistances: return sum(distance);
    case Formula::kSumOfSquaredDistances:
      return sum([=](std::size_t i) HWY_ATTR { return distance(i) * distance(i); });
    case Formula::kLargestDistance: return largest(distance);
    case Formula::kCountApart:
      return count([=](std::size_t i) HWY_ATTR { return distance(i) > a + (b * std::abs(y[i])); });
    case Formula::kSumOfRelativeDistances: return sum(relative);
    case Formula::kLargestRelativeDistance: return largest(relative);
    case Formula::kCountRelativelyNear:
      return count([=](std::size_t i) HWY_ATTR { return relative(i) < b; });
  }
  return 0;
}
