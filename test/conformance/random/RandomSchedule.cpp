//===- RandomSchedule.cpp - Schedules as a user might edit them -----------===//

#include "random/RandomSchedule.h"
#include "random/RandomGraph.h"
#include "random/RandomOp.h"

using namespace tile;
using namespace tile::conformance;

namespace {
/// Mostly sets what a reader takes, to values that it may.
class Editor {
public:
  Editor(Dice &dice, std::string reader, bool isChain = false)
      : dice(dice), reader(std::move(reader)), isChain(isChain) {}
  std::string editThreads();
  std::string editStrips();
  std::string editWalk(bool isForStrips);

private:
  bool is(llvm::StringRef part) const {
    return llvm::StringRef(reader).contains(part);
  }
  void set(const char *name, int64_t value) {
    text += concat(", ", name, " = ", value);
  }
  bool flag(const char *name, int64_t oneIn) {
    bool holds = dice.oneIn(oneIn);
    text += holds ? concat(", ", name, " = true") : "";
    return holds;
  }
  void formula(const char *name, std::initializer_list<const char *> choices) {
    text += concat(", ", name, " = \"", dice.among<const char *>(choices), '"');
  }
  void stash() {
    set("stash", dice.among({256, 2048, 4096}));
    set("stash_work", dice.among({0, 12}));
  }
  std::string finish(bool hasParts, bool mayBeAlone) {
    flag(isChain ? "online" : "stops", isChain ? 2 : 16);
    if (hasParts)
      formula("parts", {"2", "3", "7", "batches", "batches / 2", "length % 4"});
    return concat("mapping = ", hasParts && !mayBeAlone ? "split" : "block",
                  ", reader = ", reader, text);
  }

  Dice &dice;
  std::string reader, text;
  bool isChain;
};
} // namespace

std::string Editor::editThreads() {
  bool isPlain = reader == "rows" || reader == "columns", isShort = is("_rows");
  int64_t threads = dice.among({32, 64, 128});
  set("threads", threads);
  set("index_bits", dice.among({0, 32}));
  if (isPlain || reader == "staged_rows")
    set("lanes", dice.among({1, 1, 2, 3, 8, 10, 32}));
  if (!isShort)
    flag("drafts", 2);
  if (is("stretches")) {
    set("lanes", dice.among<int64_t>({1, 4, 32, threads}));
    set("repeats", dice.among({1, 1, 2}));
    set("unroll", dice.among({1, 2, 5}));
    if (flag("strided", 1) && flag("pieces", 3))
      set("piece_bytes", dice.among({0, 4096, 20000}));
    return finish(dice.oneIn(2), dice.oneIn(4));
  }
  is("narrow") ? set("lanes", threads)
               : set("repeats", dice.among({1, 1, 2, 3}));
  bool isStrided = isPlain && flag("strided", 2),
       isView = isStrided && dice.oneIn(2);
  set("step", isView);
  if (isStrided && flag("pieces", 3))
    set("piece_bytes", dice.among({0, 4096, 20000}));
  if (!isStrided || isView) {
    int64_t vector = dice.among({1, 2, 2, 4, 4, 8});
    set("vector", vector);
    if (reader == "rows" && vector > 1) {
      flag("peels", 2);
      flag("searches", 8);
    }
  }
  if (reader == "staged_rows") {
    set("staged", dice.among({100, 256, 777}));
    set("unroll", dice.among({1, 2, 3}));
  }
  if (isShort)
    return finish(false, false);
  set("unroll", dice.among({1, 2, 3, 4}));
  set("merge_loads", dice.among({1, 3}));
  flag("chunked", 4);
  if (reader != "columns")
    set("edge_loads", dice.among({1, 4}));
  if (isPlain && dice.oneIn(4))
    set("max_length", dice.among({16, 300, 5000}));
  if (isChain && reader == "rows") {
    if (dice.oneIn(2))
      stash();
    set("cluster", dice.among({1, 1, 2, 3, 8}));
    return finish(dice.oneIn(5), false);
  }
  return finish(dice.oneIn(2), dice.oneIn(4));
}

std::string Editor::editStrips() {
  set("vector", dice.among({1, 2, 4, 8, 16, 32}));
  set("streams", dice.among({1, 2, 3, 4}));
  set("capacity", dice.among({1, 7, 64, 5000}));
  set("load_ahead", dice.among({0, 256}));
  set("store_ahead", dice.among({0, 256}));
  set("index_bits", dice.among({0, 0, 0, 16, 32}));
  if (isChain && dice.oneIn(2))
    stash();
  if (is("short")) {
    set("lanes", dice.among({1, 4, 16, 16, 64}));
    set("repeats", dice.among({1, 2, 4}));
  } else {
    set("unroll", dice.among({1, 2, 4}));
  }
  bool isStrided = flag("strided", 2);
  int64_t step = !isStrided    ? 0
                 : is("short") ? 1
                               : dice.among({0, 0, 1, 1, 1, 2, 3});
  set("step", step);
  if (is("columns") && (!isStrided || step != 0) && dice.oneIn(2)) {
    formula("folds", {"2", "5", "along", "64 / max(across, 1)"});
    formula("max_folds", {"0", "16", "along / 2"});
  } else if (dice.oneIn(2)) {
    formula("strip", {"0", "3", "100", "lines"});
  }
  if (dice.oneIn(2))
    formula("strips", {"0", "2", "groups"});
  bool isDirect = flag("direct", 5);
  if (!isDirect)
    flag("drafts", 2);
  return finish(!isDirect && dice.oneIn(2), dice.oneIn(2));
}

std::string Editor::editWalk(bool isForStrips) {
  bool isStrided = !dice.oneIn(4);
  text += isStrided ? ", strided = true" : "";
  set("unroll", dice.among({1, 2, 3, 4}));
  int64_t lanes = dice.among({1, 4, 16, 32});
  if (isForStrips) {
    set("vector", lanes == 1 ? 8 : lanes);
    set("load_ahead", is("ranges") ? 0 : dice.among({0, 64}));
  } else {
    set("threads", dice.among({32, 64, 128}));
    set("lanes", lanes);
    set("vector", isStrided ? 1 : dice.among({1, 2, 4}));
    if (isStrided && flag("pieces", 4))
      set("piece_bytes", dice.among({0, 1 << 17}));
  }
  if (is("ranges")) {
    if (isForStrips)
      set("lanes", lanes);
    if (lanes > 1 && dice.oneIn(2))
      set("alone", isForStrips ? lanes : dice.among({1, 5, 40}));
  }
  if (is("segment"))
    return finish(true, false);
  flag("waits", 3);
  flag("drafts", 12);
  if (!isForStrips) {
    set("repeats", dice.among({1, 1, 2}));
  } else if (is("columns") && dice.oneIn(2)) {
    set("capacity", dice.among({32, 256}));
    formula("strip", {"0", "3", "100", "lines"});
  }
  if (!(isForStrips && is("columns")) && dice.oneIn(5))
    set("max_length", dice.among({16, 300, 5000}));
  return finish(dice.oneIn(2), dice.oneIn(4));
}

static Case editWalk(Dice &dice, bool isForStrips) {
  Case test = makeRandomWalk(dice.getBits());
  llvm::StringRef program = test.program;
  const char *reader =
      program.contains("tile.scan")
          ? dice.among<const char *>({"scan_rows", "scan_columns"})
      : isForStrips && program.contains(" ids") ? "segment_tables"
                                                : "segment_ranges";
  test.attribute = Editor(dice, reader).editWalk(isForStrips);
  return test;
}

/// A softmax, or each element plus a statistic of its line.
static Case drawChain(Dice &dice, const Shape &shape, int64_t axis) {
  Reduction op = {dice.among<Kind>({Kind::Std, Kind::Norm}), ElementType::F32};
  op.axes = Shape{axis};
  Case test = op.straining("", shape, dice.below(100));
  std::string body = R"(
  %r = tile.reduce $kind %x axis [$axis] keepdims : !all -> !line
  %spread = tile.broadcast %r : !line -> !all
  %y = tile.addf %x, %spread : !all)";
  if (!dice.oneIn(3)) {
    body = concat("%y = tile.softmax %x axis [$axis] ",
                  dice.oneIn(2) ? "log" : "", " : !all");
    test.inputs[0].fill = dice.oneIn(3) ? op.spread(shape, getSpecialPattern())
                                        : randomReals(-9, 9);
  }
  Shape line = shape;
  line[axis] = 1;
  test.program = substitute(R"(
!all = tensor<$allxf32>
!line = tensor<$linexf32>
func.func @main(%x: !all) -> !all {
  )" + body + R"(
  return %y : !all
})",
                            {{"kind", stringifyKind(op.kind).str()},
                             {"axis", concat(axis)},
                             {"all", formatShape(shape)},
                             {"line", formatShape(line)}});
  return test;
}

static Case editReduction(Dice &dice, bool isForStrips) {
  std::string reader =
      isForStrips
          ? dice.among<const char *>({"strip_columns", "strip_columns",
                                      "strip_short_rows", "strip_rows",
                                      "strip_layers", "strip_long_rows"})
          : dice.among<const char *>(
                {"rows", "rows", "packed_rows", "staged_rows", "stretches",
                 "columns", "columns", "staged_columns", "narrow_columns"});
  Case test;
  bool isChain = false;
  if (dice.oneIn(3)) {
    test = dice.oneIn(2) ? makeRandomGraph(dice.getBits())
                         : makeRandomOp(dice.getBits());
  } else {
    // These have the form that the reader is for.
    Reduction op = drawOp(dice);
    op.isMasked = dice.oneIn(8);
    bool isColumns = reader.ends_with("columns"),
         isShort = reader.find("_rows") != std::string::npos &&
                   !reader.starts_with("strip_r") &&
                   !reader.starts_with("strip_l");
    int64_t inner = isShort || reader.starts_with("narrow") ? 1 + dice.below(17)
                                                            : dice.below(300);
    Shape shape = {1 + dice.below(3), dice.below(400), inner};
    isChain = dice.oneIn(4);
    if (op.isArg() || isChain)
      shape = {shape[0], shape[1] + 1, shape[2] + 1};
    op.axes = Shape{isColumns ? 1 : 2};
    op.isDynamic = reader != "packed_rows" && dice.oneIn(2);
    test = isChain ? drawChain(dice, shape, op.axes->front())
                   : drawCase(dice, op, "", shape);
    test.inputs[0].view.offset = dice.among({0, 0, 0, 1, 4});
  }
  Editor editor(dice, reader, isChain);
  test.attribute = isForStrips ? editor.editStrips() : editor.editThreads();
  if (llvm::StringRef text = test.attribute;
      text.contains("strided") && test.inputs[0].shape.size() > 1) {
    View &view = test.inputs[0].view;
    view.step = text.contains("step = 3")   ? 3
                : text.contains("step = 2") ? 2
                                            : 1;
    view.padding = dice.among({0, 0, 3, 4});
    view.transposed = dice.oneIn(4);
    if (dice.oneIn(3))
      view.reversed = dice.below(std::ssize(test.inputs[0].shape));
  }
  return test;
}

Case conformance::makeRandomSchedule(uint64_t seed, bool isForStrips) {
  Dice dice(seed * 2 + isForStrips);
  Case test = (dice.oneIn(4) ? editWalk : editReduction)(dice, isForStrips);
  test.name = concat("edited/", seed, isForStrips ? "/strips" : "/threads");
  test.onlyOn = isForStrips ? "cpu" : "cuda vulkan webgpu";
  test.mayRefuseAttribute = test.maySpill = true;
  return test;
}
