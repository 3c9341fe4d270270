//===- Printer.cpp - Thread code as WGSL text -----------------------------===//
//
// A value is a `let`, or if it is short and used once, part of its user. What
// control flow carries is a `var`. The only user's text that is printed is the
// kernels' names, which are already identifiers.
//
//===----------------------------------------------------------------------===//

#include "Target/WGSL/Modules.h"

#include "Emulate/Words.h"
#include "Support/Walk.h"
#include "Target/WGSL/Expressions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Support/IndentedOstream.h"
#include "tile/Dialect/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace tile;
using namespace tile::wgsl;
using llvm::formatv;

namespace {

/// A longer expression gets a name, even if it is used once.
constexpr size_t kMaxInlineLength = 44;

class FunctionPrinter {
public:
  /// Kernels share the module-scope `declarations` that are alike.
  FunctionPrinter(raw_ostream &stream, std::set<std::string> &declarations)
      : out(stream), declarations(declarations) {}
  void print(gpu::GPUFuncOp kernel);
  void print(func::FuncOp function);

private:
  struct Variable {
    std::string name;
    bool isAtomic = false;
  };

  const Expression &get(Value value) { return values.at(value); }
  Expression declare(StringRef keyword, StringRef stem, const Twine &text);
  void define(Value value, const Expression &expression);
  void declareVariables(ValueRange carried, ValueRange initial);
  void assign(ValueRange targets, ValueRange sources);
  void printBlock(Block &block);
  void printBraced(const Twine &head, function_ref<void()> body);

  void declareBuffers(gpu::GPUFuncOp kernel);
  void printScalars(gpu::GPUFuncOp kernel, size_t binding);
  std::string getElement(Operation *access);
  bool isAtomic(Operation *access) { return getVariable(access).isAtomic; }
  const Variable &getVariable(Operation *access) {
    return variables.at({getBuffer(access), getAccessType(access)});
  }

  void print(arith::ConstantOp op);
  void printExpression(Operation *op);
  void print(scf::ForOp op);
  void print(scf::IfOp op);
  void print(scf::WhileOp op);
  void printOp(Operation *op);

  raw_indented_ostream out;
  std::set<std::string> &declarations;
  DenseMap<Value, Expression> values;
  DenseMap<std::pair<Value, Type>, Variable> variables;
  int numNames = 0;
};

} // namespace

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Expression FunctionPrinter::declare(StringRef keyword, StringRef stem,
                                    const Twine &text) {
  std::string name = (stem + Twine(numNames++)).str();
  out << keyword << ' ' << name << " = " << text << ";\n";
  return {name};
}

void FunctionPrinter::define(Value value, const Expression &expression) {
  // In another block it might be worked out in a loop, and among the operands
  // of a terminator, after a variable that it reads has changed.
  Operation *user = value.hasOneUse() ? *value.user_begin() : nullptr;
  bool isInline =
      user && user->getBlock() == value.getParentBlock() &&
      !isa<scf::ForOp>(user) &&
      !(user->hasTrait<OpTrait::IsTerminator>() && user->getNumOperands() > 1);
  bool isName = llvm::all_of(expression.text, [](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.';
  });
  values[value] =
      (isInline && expression.text.size() <= kMaxInlineLength) || isName
          ? expression
          : declare("let", value.getType().isInteger(1) ? "c" : "v",
                    expression.text);
}

void FunctionPrinter::declareVariables(ValueRange carried, ValueRange initial) {
  for (auto [i, value] : llvm::enumerate(carried)) {
    Expression variable =
        declare("var", "r",
                initial.empty() ? spellType(value.getType()) + "()"
                                : get(initial[i]).text);
    values[value] = variable;
  }
}

/// All at once, so that one may be assigned to another.
void FunctionPrinter::assign(ValueRange targets, ValueRange sources) {
  SmallVector<std::string> texts;
  for (auto [i, source] : llvm::enumerate(sources)) {
    std::string text = get(source).text;
    bool isOverwritten = llvm::any_of(targets.take_front(i), [&](Value target) {
      return get(target).text == StringRef(text).split('.').first;
    });
    texts.push_back(isOverwritten ? declare("let", "v", text).text : text);
  }
  for (auto [target, text] : llvm::zip_equal(targets, texts))
    if (get(target).text != text)
      out << get(target).text << " = " << text << ";\n";
}

void FunctionPrinter::print(arith::ConstantOp op) {
  if (std::optional<Expression> literal = spellLiteral(op.getValue())) {
    values[op] = *literal;
    return;
  }
  // As a `let`, the bits are no constant that Tint would refuse to convert.
  auto number = dyn_cast<FloatAttr>(op.getValue());
  APInt encoding = number ? number.getValue().bitcastToAPInt()
                          : cast<IntegerAttr>(op.getValue()).getValue();
  Expression bits =
      declare("let", "bits", formatv("{0:x}u", encoding.getZExtValue()));
  if (isHalf(op.getType())) {
    values[op] = declare("let", "half", toHalf(bits).text);
    return;
  }
  APFloat real = number.getValue();
  std::string stem = real.isNegative() ? "minus_" : "";
  stem += real.isNaN()        ? "nan"
          : real.isInfinity() ? "infinity"
          : real.isZero()     ? "zero"
                              : "subnormal";
  values[op] = declare("let", stem, "bitcast<f32>(" + bits.text + ")");
}

void FunctionPrinter::printExpression(Operation *op) {
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value value) { return get(value); });
  if (llvm::all_of(operands, [](auto &operand) { return !!operand.literal; }))
    operands[0] = declare("let", "v", operands[0].text);
  define(op->getResult(0), *spell(op, operands));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void FunctionPrinter::declareBuffers(gpu::GPUFuncOp kernel) {
  SmallVector<View> views = getViews(kernel);
  for (auto [binding, view] : llvm::enumerate(views)) {
    std::string element = spellType(view.element);
    StringRef unit = view.isAtomic                      ? "atomics"
                     : isHalf(view.element)             ? "halves"
                     : countElements(view.element) == 4 ? "quads"
                     : countElements(view.element) == 2 ? "pairs"
                                                        : "words";
    std::string name =
        formatv("{0}{1}_{2}", view.isWritable ? "out" : "in", binding, unit);
    declarations.insert(
        formatv("@group(0) @binding({0}) var<storage, {1}> {2}: array<{3}>;",
                binding, view.isWritable ? "read_write" : "read", name,
                view.isAtomic ? "atomic<i32>" : element));
    variables[{view.buffer, view.element}] = {name, view.isAtomic};
  }
  for (Value memory : kernel.getWorkgroupAttributions()) {
    int64_t words = cast<MemRefType>(memory.getType()).getNumElements() / 4;
    std::string name = formatv("exchange{0}", words);
    declarations.insert(
        formatv("var<workgroup> {0}: array<i32, {1}>;", name, words));
    variables[{memory, IntegerType::get(kernel.getContext(), 32)}] = {name};
  }
  printScalars(kernel, views.size());
}

/// In a uniform array, elements are 16 bytes apart.
void FunctionPrinter::printScalars(gpu::GPUFuncOp kernel, size_t binding) {
  auto scalars = llvm::filter_to_vector(kernel.getArguments(), [](Value value) {
    return !isa<MemRefType>(value.getType());
  });
  int64_t numWords = 0;
  for (Value scalar : scalars)
    numWords += countElements(scalar.getType());
  if (numWords == 0)
    return;
  int64_t quads = llvm::divideCeil(numWords, 4);
  std::string name = formatv("scalars{0}_{1}", binding, quads);
  declarations.insert(formatv(
      "@group(0) @binding({0}) var<uniform> {1}: array<vec4<i32>, {2}>;",
      binding, name, quads));
  int64_t next = 0;
  for (Value scalar : scalars) {
    SmallVector<std::string> words;
    for (int64_t end = next + countElements(scalar.getType()); next < end;
         ++next)
      words.push_back(
          formatv("{0}[{1}].{2}", name, next / 4, "xyzw"[next % 4]));
    if (!scalar.use_empty())
      values[scalar] =
          declare("let", "arg",
                  words.size() == 1 ? words[0]
                                    : "vec2(" + llvm::join(words, ", ") + ")");
  }
}

std::string FunctionPrinter::getElement(Operation *access) {
  Expression index = get(access->getOperands().back());
  // A literal that is out of bounds is refused, even where it never runs.
  if (index.literal && index.binding == Expression::Binding::Prefix)
    index = declare("let", "v", index.text);
  return getVariable(access).name + "[" + index.text + "]";
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

void FunctionPrinter::printBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    printOp(&op);
}

void FunctionPrinter::printBraced(const Twine &head,
                                  function_ref<void()> body) {
  out << head << " {\n";
  out.indent();
  body();
  out.unindent() << "}\n";
}

void FunctionPrinter::print(scf::ForOp op) {
  declareVariables(op.getRegionIterArgs(), op.getInitArgs());
  Expression counter{"k" + std::to_string(numNames++)};
  values[op.getInductionVar()] = counter;
  Expression end = get(op.getUpperBound());
  std::string runs = op.getUnsignedCmp() ? toUnsigned(counter).text + " < " +
                                               toUnsigned(end).text
                                         : counter.text + " < " + end.text;
  printBraced(formatv("for (var {0} = {1}; {2}; {0} += {3})", counter.text,
                      get(op.getLowerBound()).text, runs,
                      get(op.getStep()).text),
              [&] {
                printBlock(*op.getBody());
                assign(op.getRegionIterArgs(), op.getYieldedValues());
              });
  for (auto [result, carried] :
       llvm::zip_equal(op.getResults(), op.getRegionIterArgs()))
    values[result] = Expression(get(carried));
}

void FunctionPrinter::print(scf::IfOp op) {
  // An `else` that only yields gives the variables their first values.
  Block *other = op.elseBlock();
  bool hasElse = other && !other->without_terminator().empty();
  declareVariables(op.getResults(),
                   other && !hasElse ? ValueRange(op.elseYield().getOperands())
                                     : ValueRange());
  auto printBranch = [&](Block *block) {
    printBlock(*block);
    assign(op.getResults(), block->getTerminator()->getOperands());
  };
  printBraced("if " + get(op.getCondition()).text, [&] {
    printBranch(op.thenBlock());
    if (!hasElse)
      return;
    out.unindent() << "} else {\n";
    out.indent();
    printBranch(other);
  });
}

void FunctionPrinter::print(scf::WhileOp op) {
  declareVariables(op.getBeforeArguments(), op.getInits());
  declareVariables(op.getResults(), {});
  printBraced("loop", [&] {
    printBlock(*op.getBeforeBody());
    assign(op.getResults(), op.getConditionOp().getArgs());
    out << "if !(" << get(op.getConditionOp().getCondition()).text
        << ") { break; }\n";
    for (auto [argument, result] :
         llvm::zip_equal(op.getAfterArguments(), op.getResults()))
      values[argument] = Expression(get(result));
    printBlock(*op.getAfterBody());
    assign(op.getBeforeArguments(), op.getYieldOp().getOperands());
  });
}

void FunctionPrinter::printOp(Operation *op) {
  // What reads memory or other threads stays where it is.
  auto bind = [&](StringRef stem, const std::string &text) {
    values[op->getResult(0)] = declare("let", stem, text);
  };
  TypeSwitch<Operation *>(op)
      .Case<arith::ConstantOp, scf::ForOp, scf::IfOp, scf::WhileOp>(
          [&](auto typed) { print(typed); })
      .Case([&](gpu::ThreadIdOp id) { values[id] = {"thread_id"}; })
      .Case([&](gpu::BlockIdOp id) {
        bind("group", formatv("i32(group_id.{0})",
                              stringifyDimension(id.getDimension())));
      })
      .Case([&](gpu::ShuffleOp shuffle) {
        bind("x", formatv("subgroupShuffleXor({0}, {1})",
                          get(shuffle.getValue()).text,
                          toUnsigned(get(shuffle.getOffset())).text));
      })
      .Case([&](gpu::BarrierOp) { out << "workgroupBarrier();\n"; })
      .Case(
          [&](BarrierOp) { out << "storageBarrier();\nworkgroupBarrier();\n"; })
      .Case([&](ReadOp read) {
        std::string element = getElement(op);
        bind("x", read.getUniform() ? "workgroupUniformLoad(&" + element + ")"
                  : isAtomic(op)    ? "atomicLoad(&" + element + ")"
                                    : element);
      })
      .Case([&](WriteOp write) {
        std::string element = getElement(op);
        out << formatv(isAtomic(op) ? "atomicStore(&{0}, {1});\n"
                                    : "{0} = {1};\n",
                       element, get(write.getValue()).text);
      })
      .Case([&](AtomicOp atomic) {
        constexpr StringLiteral names[] = {"Add", "And", "Or"};
        std::string update =
            formatv("atomic{0}(&{1}, {2})",
                    names[llvm::to_underlying(atomic.getKind())],
                    getElement(op), get(atomic.getValue()).text);
        if (atomic->use_empty())
          out << update << ";\n";
        else
          bind("x", update);
      })
      .Case([&](CompareExchangeOp exchange) {
        Expression outcome =
            declare("let", "x",
                    formatv("atomicCompareExchangeWeak(&{0}, {1}, {2})",
                            getElement(op), get(exchange.getExpected()).text,
                            get(exchange.getDesired()).text));
        values[exchange.getResult()] = {outcome.text + ".old_value"};
        values[exchange.getSucceeded()] = {outcome.text + ".exchanged"};
      })
      .Default([&](Operation *) { printExpression(op); });
}

void FunctionPrinter::print(func::FuncOp function) {
  SmallVector<std::string> parameters;
  for (BlockArgument argument : function.getArguments()) {
    std::string name = formatv("a{0}", argument.getArgNumber());
    parameters.push_back(name + ": " + spellType(argument.getType()));
    values[argument] = {name};
  }
  printBraced(formatv("\nfn {0}({1}) -> {2}", function.getName(),
                      llvm::join(parameters, ", "),
                      spellType(function.getResultTypes()[0])),
              [&] {
                printBlock(function.front());
                out << "return "
                    << get(function.front().back().getOperand(0)).text << ";\n";
              });
}

void FunctionPrinter::print(gpu::GPUFuncOp kernel) {
  // WebGPU doesn't say how a thread's place in its subgroup relates to its
  // local index, so code that shuffles numbers its threads by subgroup.
  bool shuffles = usesSubgroups(kernel);
  out << formatv("\n@compute @workgroup_size({0})\nfn {1}(\n",
                 kernel.getKnownBlockSize().value_or(ArrayRef{1}).front(),
                 kernel.getName())
      << "  @builtin(workgroup_id) group_id: vec3<u32>,\n"
      << (shuffles ? "  @builtin(subgroup_id) subgroup: u32,\n"
                     "  @builtin(subgroup_size) lanes: u32,\n"
                     "  @builtin(subgroup_invocation_id) lane: u32,\n"
                   : "  @builtin(local_invocation_index) index: u32,\n");
  printBraced(")", [&] {
    out << "let thread_id = i32("
        << (shuffles ? "subgroup * lanes + lane" : "index") << ");\n";
    declareBuffers(kernel);
    printBlock(kernel.front());
  });
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

bool wgsl::usesSubgroups(Operation *scope) {
  return containsOp(scope, llvm::IsaPred<gpu::ShuffleOp>);
}

bool wgsl::usesF16(Operation *scope) {
  return containsOp(scope, [](Operation *op) {
    return llvm::any_of(op->getResultTypes(), isHalf);
  });
}

static bool isPrintable(Operation *op) {
  if (llvm::any_of(op->getResultTypes(),
                   [](Type type) { return spellType(type).empty(); }))
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case<arith::ConstantOp, scf::ForOp, scf::IfOp, scf::WhileOp,
            scf::YieldOp, scf::ConditionOp, gpu::BlockIdOp, gpu::BarrierOp,
            gpu::ReturnOp, func::ReturnOp, BarrierOp>([](auto) { return true; })
      .Case([](gpu::ThreadIdOp id) {
        return id.getDimension() == gpu::Dimension::x;
      })
      .Case([](gpu::ShuffleOp shuffle) {
        return shuffle.getMode() == gpu::ShuffleMode::XOR &&
               shuffle.getValid().use_empty();
      })
      .Case<ReadOp, WriteOp>([&](auto) {
        Type type = getAccessType(op);
        auto read = dyn_cast<ReadOp>(op);
        return isWorkgroupMemory(getBuffer(op))
                   ? type.isInteger(32)
                   : getElementTypeOrSelf(type).isInteger() &&
                         !(read && read.getUniform());
      })
      .Case([](AtomicOp atomic) {
        return !atomic.getOrdered() && !isWorkgroupMemory(atomic.getBuffer());
      })
      .Case([](CompareExchangeOp exchange) {
        return !isWorkgroupMemory(exchange.getBuffer());
      })
      .Case<AddFOp, MulFOp>([](auto rounded) {
        return rounded.getRounding() == Rounding::ToNearestEven &&
               !rounded.getFlushToZero();
      })
      .Default([](Operation *other) {
        SmallVector<Expression> operands(other->getNumOperands());
        return spell(other, operands).has_value();
      });
}

LogicalResult wgsl::verifyPrintable(gpu::GPUModuleOp module) {
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    for (Type type : kernel.getArgumentTypes())
      if (!isa<MemRefType>(type) && !getElementTypeOrSelf(type).isInteger(32))
        return kernel.emitOpError("has an argument of type ")
               << type << ", which has no form in WGSL";
  return tryEachOp(module.getBody(), [&](Operation *op) -> LogicalResult {
    if (op->getParentOp() == module || isPrintable(op))
      return success();
    return emitError(op->getLoc(), "'")
           << op->getName() << "' on (" << op->getOperandTypes()
           << ") has no form in WGSL";
  });
}

std::string wgsl::print(gpu::GPUModuleOp module) {
  std::string kernels, text;
  llvm::raw_string_ostream stream(kernels);
  std::set<std::string> declarations;
  for (auto function : module.getOps<func::FuncOp>())
    FunctionPrinter(stream, declarations).print(function);
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    FunctionPrinter(stream, declarations).print(kernel);
  if (usesSubgroups(module))
    text += "enable subgroups;\n";
  if (usesF16(module))
    text += "enable f16;\n";
  text += text.empty() ? "" : "\n";
  text += "// Each kernel uses one variable of each binding.\n";
  return text + llvm::join(declarations, "\n") + "\n" + kernels;
}
