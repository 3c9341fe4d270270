//===- Formula.cpp - Composed kinds, as ordinary IR -----------------------===//

#include "Formula.h"
#include "tile/Runtime/Support.h"

using namespace tile::runtime;

namespace tile::tools {

using Term = Formula::Term;

template <typename... Parts>
std::string Formula::define(const Parts &...parts) {
  std::string name = concat('%', numValues++);
  body += concat("  ", name, " = ", parts..., '\n');
  return name;
}

std::string Formula::getType(bool isFull, std::string_view element) const {
  std::vector<int64_t> shape = r.shape;
  for (size_t d = 0; d < shape.size(); ++d)
    if (!isFull && r.isReduced(d))
      shape[d] = 1;
  return getTensorType(shape, element.empty() ? working : element);
}

Formula::Formula(const Reduction &reduction) : r(reduction), input{"%x", true} {
  ElementType from = r.type.element;
  bool isWide =
      from == ElementType::F64 || r.getResultType().element == ElementType::F64;
  working = isWide ? "f64" : "f32";
  if (toString(from) == working)
    return;
  bool isUnsigned = r.type.isUnsigned || from == ElementType::I1;
  input.name =
      define("arith.",
             isFloat(from) ? "extf"
             : isUnsigned  ? "uitofp"
                           : "sitofp",
             " %x : ", getType(true, toString(from)), " to ", getType(true));
}

/// The dynamic extents of the reduced axes, or of the others, between commas.
std::string Formula::getSizes(bool ofReduced) {
  std::vector<std::string> sizes;
  for (size_t d = 0; d < r.shape.size(); ++d)
    if (r.shape[d] < 0 && r.isReduced(d) == ofReduced)
      sizes.push_back(define("tensor.dim ", input.name, ", ",
                             define("arith.constant ", d, " : index"), " : ",
                             getType(true)));
  return join(sizes, ", ");
}

Term Formula::splat(const std::string &scalar) {
  std::string sizes = getSizes(/*ofReduced=*/false);
  return {define("tensor.splat ", scalar,
                 sizes.empty() ? "" : concat('[', sizes, ']'), " : ",
                 getType(false)),
          false};
}

Term Formula::constant(double value) {
  char digits[32];
  std::snprintf(digits, sizeof(digits), "%.17e", value);
  return splat(define("arith.constant ", digits, " : ", working));
}

Term Formula::apply(std::string_view op, const Term &x) {
  return {define(op, ' ', x.name, " : ", getType(x.isFull)), x.isFull};
}

Term Formula::apply(std::string_view op, Term a, Term b) {
  if (a.isFull != b.isFull) {
    Term &line = a.isFull ? b : a;
    std::string sizes = getSizes(/*ofReduced=*/true);
    line = {define("tile.broadcast ", line.name,
                   sizes.empty() ? "" : concat(" sizes [", sizes, ']'), " : ",
                   getType(false), " -> ", getType(true)),
            true};
  }
  return {define(op, ' ', a.name, ", ", b.name, " : ", getType(a.isFull)),
          a.isFull};
}

Term Formula::reduce(std::string_view kind, const Term &x) {
  return {define("tile.reduce ", kind, ' ', x.name,
                 r.axes ? concat(" axis [", join(*r.axes, ", "), ']') : "",
                 " keepdims", r.exact && kind == "sum" ? " exact" : "", " : ",
                 getType(true), " -> ", getType(false)),
          false};
}

/// Not every device makes a NaN of 0 / 0, so an empty line divides by one.
Term Formula::average(const Term &sum) {
  int64_t known = 1;
  std::vector<size_t> dynamic;
  for (size_t d = 0; d < r.shape.size(); ++d)
    if (r.isReduced(d) && r.shape[d] < 0)
      dynamic.push_back(d);
    else if (r.isReduced(d))
      known *= r.shape[d];
  if (known == 0)
    return apply(
        "arith.divf", sum,
        splat(define("arith.constant ",
                     working == "f64" ? "0x7FF8000000000000" : "0x7FC00000",
                     " : ", working)));
  if (dynamic.empty())
    return apply("arith.divf", sum, constant(static_cast<double>(known)));
  std::string count = define("arith.constant ", known, " : index");
  for (size_t d : dynamic)
    count = define("arith.muli ", count, ", ",
                   define("tensor.dim ", input.name, ", ",
                          define("arith.constant ", d, " : index"), " : ",
                          getType(true)),
                   " : index");
  count = define("arith.index_cast ", count, " : index to i64");
  return apply("arith.divf", sum,
               splat(define("arith.sitofp ", count, " : i64 to ", working)));
}

Term Formula::mean(const Term &x) { return average(reduce("sum", x)); }

/// The deviations' own mean makes up for the rounding of the first.
Formula::Moments Formula::getMoments(const Term &x) {
  Term first = mean(x), deviations = apply("arith.subf", x, first);
  Term shift = mean(deviations);
  Term squares = mean(apply("arith.mulf", deviations, deviations));
  Term variance =
      apply("arith.subf", squares, apply("arith.mulf", shift, shift));
  return {first, apply("arith.maximumf", variance, constant(0))};
}

Term Formula::getPowers(const Term &x, const Term &largest) {
  return apply("math.exp", apply("arith.subf", x, largest));
}

/// A largest element that isn't finite is the result.
Term Formula::logSumExp(const Term &x) {
  Term largest = reduce("max", x);
  Term sum = reduce("sum", getPowers(x, largest));
  Term usual = apply("arith.addf", apply("math.log", sum), largest);
  return {define("arith.select ", apply("math.isfinite", largest).name, ", ",
                 usual.name, ", ", largest.name, " : ", getType(false, "i1"),
                 ", ", getType(false)),
          false};
}

Term Formula::softmax(const Term &x) {
  Term powers = getPowers(x, reduce("max", x));
  return apply("arith.divf", powers, reduce("sum", powers));
}

std::string Formula::finish(const std::vector<Term> &results) {
  std::string element(toString(r.getResultType().element));
  std::vector<std::string> names, types;
  for (Term term : results) {
    std::string type = getType(term.isFull, element);
    if (element != working)
      term.name = define("arith.truncf ", term.name, " : ",
                         getType(term.isFull), " to ", type);
    types.push_back(term.isFull ? type
                                : getTensorType(r.getResultShape(), element));
    names.push_back(types.back() == type
                        ? term.name
                        : define("tile.reshape ", term.name, " : ", type,
                                 " -> ", types.back()));
  }
  return concat("func.func @", r.kind,
                "(%x: ", getType(true, toString(r.type.element)), ") -> (",
                join(types, ", "), ") {\n", body, "  return ",
                join(names, ", "), " : ", join(types, ", "), "\n}\n");
}

static Term compose(Formula &f, std::string_view kind) {
  Term x = f.getInput();
  if (kind == "mean")
    return f.mean(x);
  if (kind == "var")
    return f.getMoments(x).variance;
  if (kind == "std")
    return f.apply("math.sqrt", f.getMoments(x).variance);
  if (kind == "norm")
    return f.apply("math.sqrt", f.reduce("sum", f.apply("arith.mulf", x, x)));
  return kind == "softmax" ? f.softmax(x) : f.logSumExp(x);
}

Result<std::string> writeComposedKind(const Reduction &r) {
  if (!isFloat(r.getResultType().element))
    return invalid("the result of ", r.kind, " is a float, not ",
                   toString(r.getResultType()));
  const std::pair<bool, const char *> refused[] = {
      {!r.rounding.empty(), "--rounding"},
      {r.flushToZero, "--flush-to-zero"},
      {r.skipNan, "--skip-nan"},
      {r.keepDims && r.kind == "softmax", "--keepdims"}};
  for (auto [isGiven, option] : refused)
    if (isGiven)
      return invalid(option, " is not for ", r.kind);
  Formula formula(r);
  return formula.finish({compose(formula, r.kind)});
}

} // namespace tile::tools
