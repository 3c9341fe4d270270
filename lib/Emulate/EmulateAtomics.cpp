//===- EmulateAtomics.cpp - Atomic additions that the target lacks --------===//

#include "Support/Bits.h"
#include "Support/TargetPass.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tile {
#define GEN_PASS_DEF_EMULATEATOMICSPASS
#include "tile/Conversion/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

/// The bits of 2^-101. Adding a subnormal doesn't change an `f32` this large,
/// and no sum with one is subnormal, so flushing makes no difference.
constexpr int64_t kLeastUnflushed = (127 - 101) << 23;

static Val add(Val a, Val b) {
  if (!a.getType().isFloat())
    return a + b;
  return a.getEmitter().emit<AddFOp>(a, b, Rounding::ToNearestEven,
                                     /*flush_to_zero=*/false);
}

/// Replaces the integer at `index` by its `update`, atomically.
static void exchangeUntilDone(Value buffer, Val index, Type type,
                              function_ref<Val(Val)> update) {
  Emitter &e = index.getEmitter();
  // A plain read would race, so the first trip guesses that it is zero.
  Value zero = e.integer(type, 0), no = e.boolean(false);
  auto loop = scf::WhileOp::create(e, type, ValueRange{zero, no});
  OpBuilder::InsertionGuard guard(e);

  Block *attempt = e.createBlock(&loop.getBefore(), {}, {type, no.getType()},
                                 {e.getLoc(), e.getLoc()});
  Val expected = e(attempt->getArgument(0));
  Val wasRead = e(attempt->getArgument(1));
  Val desired = update(expected);
  auto exchange =
      CompareExchangeOp::create(e, expected, desired, buffer, index);
  // An update that changes nothing needn't win against other threads.
  Val isMoot = eq(desired, expected) & wasRead;
  scf::ConditionOp::create(e, (isMoot | e(exchange.getSucceeded())) ^ 1,
                           exchange.getResult());

  Block *retry = e.createBlock(&loop.getAfter(), {}, type, e.getLoc());
  scf::YieldOp::create(e, ValueRange{retry->getArgument(0), e.boolean(true)});
}

static void addByExchange(Val value, Value buffer, Val index) {
  Type type = value.getType(), held = getRegisterType(type);
  int64_t bits = value.getWidth();
  if (bits >= 32)
    return exchangeUntilDone(buffer, index, held, [&](Val old) {
      return add(old.bitcast(type), value).bitcast(held);
    });
  int64_t perWord = 32 / bits;
  Val shift = (index % perWord).zext(held) * bits;
  Val others = (llvm::maxUIntN(bits) << shift) ^ -1;
  exchangeUntilDone(buffer, index / perWord, held, [&](Val word) {
    Val sum = toWords(add(fromBits(word >> shift, type), value))[0] << shift;
    return (word & others) | sum;
  });
}

/// Each thread passes on the carry that it causes, so the words are right once
/// all have finished.
static void addWithCarry(Val value, Value buffer, Val index) {
  Emitter &e = value.getEmitter();
  Vals words = toWords(value);
  Val first = index * 2;
  Val old = e.emit<AtomicOp>(AtomicKind::Add, words[0], buffer, first, false);
  Val high = words[1] + lessUnsigned(old + words[0], old).zext(old.getType());
  AtomicOp::create(e, AtomicKind::Add, high, buffer, first + 1, false);
}

static LogicalResult emulate(AddToOp op, TargetAttr target) {
  Emitter e(op.getLoc(), OpBuilder(op));
  Val value = e(op.getValue()), index = e(op.getIndex());
  Value buffer = op.getBuffer();
  Type type = value.getType();
  bool addsFloats = target.has(Native::FloatAtomics);
  if (type.isF64()
          ? addsFloats
          : type.isInteger(64) && target.has(Native::Atomics64 | Native::I64))
    return success();
  if (type.isF64() && !target.has(Native::Atomics64))
    return emitError(op.getLoc(), "an atomic addition of f64 needs atomics64, "
                                  "which the device lacks");

  if (type.isInteger(32)) {
    AtomicOp::create(e, AtomicKind::Add, value, buffer, index, false);
  } else if (type.isInteger(64)) {
    addWithCarry(value, buffer, index);
  } else if (type.isF32() && addsFloats) {
    Val isLarge = clearSign(getBits(value)) >= kLeastUnflushed;
    e.when(isLarge, [&] { e.clone(*op); });
    e.when(isLarge ^ 1, [&] { addByExchange(value, buffer, index); });
  } else {
    addByExchange(value, buffer, index);
  }
  op.erase();
  return success();
}

namespace {
struct EmulateAtomicsPass
    : TargetPass<tile::impl::EmulateAtomicsPassBase<EmulateAtomicsPass>> {
  LogicalResult runFor(TargetAttr target) override {
    return tryEachOp(getOperation(), [&](Operation *op) {
      auto add = dyn_cast<AddToOp>(op);
      return add ? emulate(add, target) : success();
    });
  }
};
} // namespace
