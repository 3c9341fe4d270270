//===- Formulas.h - The arithmetic in a schedule ----------------*- C++ -*-===//
//
//    length <= 64 or groups > multiprocessors * 2 and batches <= 16384
//
// Selection computes with stand-ins and prints the result, so what a static
// shape decides is already folded. Emission reads the text back.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_PLAN_FORMULAS_H
#define TILE_LIB_PLAN_FORMULAS_H

#include "Plan/PlanBuilder.h"

#include <map>

namespace tile {

/// Named values of a plan, and text that computes with them.
class Formulas {
public:
  explicit Formulas(Emitter &e) : e(e) {}
  void define(StringRef name, Val value) { names[name] = value; }

  /// Empty text gives `otherwise`, whose type any other must have. So does an
  /// error.
  Val evaluate(StringRef text, Val otherwise);
  /// Text with formulas in braces.
  Message expand(StringRef text);

  /// The value if it is a constant, and otherwise a stand-in for its name.
  static Val quote(StringRef name, Val value);
  Val quote(StringRef name) const { return quote(name, names.at(name)); }
  /// The text of what has been computed from those. Null and true have none.
  static std::string print(Val value);
  static std::string print(const Message &message);

  /// The first, if there has been any.
  std::string error;

private:
  Val parseOperand(StringRef &rest);
  Val parse(StringRef &rest, int leastPrecedence = 1);
  Val fail(const Twine &expected, StringRef rest);

  Emitter &e;
  std::map<StringRef, Val> names;
};

} // namespace tile

#endif // TILE_LIB_PLAN_FORMULAS_H
