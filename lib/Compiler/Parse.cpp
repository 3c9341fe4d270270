//===- Parse.cpp - Reading MLIR that users wrote --------------------------===//

#include "tile/Compiler/Parse.h"

#include "Support/Walk.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace tile;

namespace {

/// Finds what would crash MLIR's parser, without parsing.
class Scanner {
public:
  explicit Scanner(StringRef text) : rest(text) {}

  /// Stops after the first such token, and says what is wrong with its line.
  std::string findHazard() {
    while (!rest.empty()) {
      if (scanToken() > kMaxNesting)
        return "nests beyond the limit of " + std::to_string(kMaxNesting) +
               " levels";
      if (hasBadAxes)
        return "must list its axes as integers, as in [0, 1]";
    }
    return "";
  }
  StringRef getRest() const { return rest; }

private:
  /// After an error in such a list, linalg's parsers use a null attribute.
  void checkAxes() {
    static const std::string gap = "([[:space:]]|//[^\n]*\n)*",
                             axis = "-?([0-9]{1,18}|0x[0-9a-fA-F]{1,15})" + gap;
    static const llvm::Regex list("^" + gap + "=" + gap + "\\[" + gap + "(" +
                                  axis + "(," + gap + axis + ")*)?]");
    hasBadAxes = !list.match(rest);
  }

  StringRef takeWord() {
    StringRef word = rest.take_front(
        1 + rest.drop_front()
                .take_while([](char c) {
                  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
                })
                .size());
    rest = rest.drop_front(word.size());
    return word;
  }

  void skipString() {
    size_t end = 1;
    while (end < rest.size() && rest[end] != '"' && rest[end] != '\n')
      end += rest[end] == '\\' ? 2 : 1;
    rest = rest.substr(end + 1);
  }

  /// An alias is as deep as what it stands for.
  size_t scanAlias() {
    StringRef name = takeWord();
    if (open.empty() && rest.ltrim().starts_with("="))
      defined = name;
    return aliases.lookup(name);
  }

  /// Gives its depth.
  size_t scanToken() {
    char c = rest[0];
    size_t extra = 0;
    if (c == '"') {
      skipString();
    } else if (rest.starts_with("//")) {
      rest = rest.substr(rest.find_first_of("\r\n"));
    } else if (c == '#' || c == '!') {
      extra = scanAlias();
    } else if (llvm::isAlpha(c)) {
      StringRef word = takeWord();
      if (word == "affine_map" || word == "affine_set")
        operators = 0;
      else if (operators && (word == "mod" || word.ends_with("div")))
        ++*operators;
      if (last == ')' && (word == "dimensions" || word == "permutation"))
        checkAxes();
      // An op at the top level ends the aliases before it.
      if (open.empty() && (word == "module" || word.contains('.')))
        defined = {};
    } else if (!rest.consume_front("->") && !rest.consume_front("<=") &&
               !rest.consume_front(">=")) {
      rest = rest.drop_front();
      scanPunctuation(c);
    }
    if (!llvm::isSpace(c) && c != '/')
      last = c;
    size_t depth = open.size() + extra + operators.value_or(0);
    if (!defined.empty())
      aliases[defined] = std::max(aliases[defined], depth);
    return depth;
  }

  void scanPunctuation(char c) {
    if (size_t kind = StringRef("([{<").find(c); kind != StringRef::npos)
      open.push_back(")]}>"[kind]);
    else if (open.ends_with(c))
      open.pop_back();
    if (c == '>')
      operators.reset();
    else if (operators && c == ',')
      operators = 0;
    else if (operators && StringRef("+-*").contains(c))
      ++*operators;
  }

  StringRef rest;
  /// The first character of the token before.
  char last = 0;
  bool hasBadAxes = false;
  /// The brackets that would close those that are open.
  std::string open;
  /// Within an affine expression, each is one more level.
  std::optional<size_t> operators;
  StringRef defined;
  DenseMap<StringRef, size_t> aliases;
};

} // namespace

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tile::screenSource(std::unique_ptr<llvm::MemoryBuffer> source) {
  if (isBytecode(*source))
    return source;
  StringRef text = source->getBuffer(), name = source->getBufferIdentifier();
  Scanner scanner(text);
  if (std::string hazard = scanner.findHazard(); !hazard.empty())
    return llvm::createStringError(
        "line " +
        Twine(text.drop_back(scanner.getRest().size()).count('\n') + 1) + " " +
        hazard);
  if (text.consume_front("\xEF\xBB\xBF"))
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return source;
}

static LogicalResult verifyNesting(Operation *root) {
  SmallVector<std::pair<Operation *, int>> work = {{root, 0}};
  while (!work.empty()) {
    auto [op, depth] = work.pop_back_val();
    if (depth > kMaxNesting)
      return emitError(op->getLoc(), "regions nest beyond the limit of ")
             << kMaxNesting;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        work.emplace_back(&inner, depth + 1);
  }
  return success();
}

LogicalResult tile::verifyLimits(Operation *root) {
  if (failed(verifyNesting(root)))
    return failure();
  DenseMap<Operation *, int> lengths;
  return tryEachOp(root, [&](Operation *op) -> LogicalResult {
    int longest = lengths.lookup(op);
    for (Value operand : op->getOperands())
      longest = std::max(longest, lengths.lookup(operand.getDefiningOp()));
    if (longest == kMaxChain)
      return emitError(op->getLoc(),
                       "it ends a chain of ops that is beyond the limit of ")
             << kMaxChain;
    lengths[op] = longest + 1;
    // An op comes after those in its regions.
    if (Operation *parent = op->getParentOp(); parent && !parent->use_empty())
      lengths[parent] = std::max(lengths[parent], longest + 1);
    return success();
  });
}

OwningOpRef<ModuleOp>
tile::parseModule(std::unique_ptr<llvm::MemoryBuffer> source,
                  llvm::SourceMgr &sources, MLIRContext *context) {
  Location file =
      FileLineColLoc::get(context, source->getBufferIdentifier(), 0, 0);
  auto screened = screenSource(std::move(source));
  if (!screened) {
    emitError(file, llvm::toString(screened.takeError()));
    return {};
  }
  sources.AddNewSourceBuffer(std::move(*screened), SMLoc());
  return parseSourceFile<ModuleOp>(sources, context);
}
