//===- Kernels.h - What the lowerings of tile kernels share -----*- C++ -*-===//
//
// A kernel's tiles are either distributed over threads or held in vectors. Both
// ways it becomes a `gpu.func`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_LOWER_KERNELS_H
#define TILE_LIB_LOWER_KERNELS_H

#include "Support/Emitter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Dialect/TileOps.h"

namespace tile {

inline bool isTile(mlir::Value value) {
  return isa<mlir::RankedTensorType>(value.getType());
}
llvm::ArrayRef<int64_t> getShape(mlir::Value tile);
/// Saturates, so that an absurd tile is refused and doesn't overflow.
uint64_t countElements(mlir::Value tile);
mlir::LogicalResult checkTileSize(mlir::Location loc, uint64_t elements);
/// Checks that a kernel may have `op`, once its reductions are expanded.
mlir::LogicalResult verifyExpanded(mlir::Operation *op);
/// Whether it is an array that a workgroup can have in its own memory.
bool isWorkgroupArray(mlir::Operation *op);
/// The op whose region of scalar code `op` is in, if any.
mlir::Operation *getScalarScope(mlir::Operation *op);
/// Whether `op` has no form on single vectors.
bool needsSplitting(mlir::Operation *op);
bool isDivision(mlir::Operation *op);
/// The row-major index, as `i32`, of the tile's element that is nearest to
/// `coordinates`.
Val getFlatIndex(Emitter &e, llvm::ArrayRef<Val> coordinates,
                 llvm::ArrayRef<int64_t> shape);

/// A word as a board holds it. The mark comes in the same access, so it needs
/// no fence.
Val markPublished(Val word);
/// Reads `count` elements of a board until all are marked, and gives their
/// words.
Vals awaitPublished(Emitter &e, int64_t count,
                    llvm::function_ref<Val(int64_t)> read);

/// For each element of the result, the row-major index of its source.
llvm::SmallVector<int64_t> traceBroadcast(llvm::ArrayRef<int64_t> from,
                                          llvm::ArrayRef<int64_t> to);
llvm::SmallVector<int64_t> traceTranspose(llvm::ArrayRef<int64_t> from,
                                          llvm::ArrayRef<int64_t> permutation);

/// Writes a kernel again as a `gpu.func`. Each value becomes some new ones of
/// one type, which are its *components*.
class KernelWriter {
public:
  KernelWriter(KernelOp kernel, mlir::gpu::GPUModuleOp module,
               TargetAttr target)
      : kernel(kernel), target(target),
        e(kernel.getLoc(), mlir::OpBuilder::atBlockEnd(module.getBody())) {}
  virtual ~KernelWriter() = default;

protected:
  virtual int64_t countComponents(mlir::Type type) { return 1; }
  virtual mlir::Type getComponentType(mlir::Type type) = 0;
  /// The type in which an argument is passed, and its value from that.
  virtual mlir::Type getPassedType(mlir::Type type) = 0;
  virtual Val receive(Val passed, mlir::Type type) = 0;
  virtual void convert(mlir::Operation *op) = 0;

  /// A scalar stands for itself in every component.
  Val get(mlir::Value value, int64_t component = 0);
  Vals getAll(mlir::ValueRange values);
  void bind(mlir::ValueRange values, llvm::ArrayRef<Val> all);
  /// Leaves `e` at the start of its body.
  void createFunction(int32_t workgroupSize);
  /// Converts a copy of a scalar region in place, and gives what it yields.
  Vals call(mlir::Block &body, llvm::ArrayRef<Val> arguments);
  /// The scalars of a region's `identity`.
  Vals getIdentity(mlir::ArrayAttr identity);
  /// Builds `op` again, on other operands.
  Vals rebuild(mlir::Operation *op, llvm::ArrayRef<Val> operands,
               mlir::TypeRange types);
  /// Control flow carries a value as its components.
  void convertStructured(mlir::Operation *op);
  void computeBothSides(mlir::scf::IfOp op);
  mlir::LogicalResult checkWorkgroupMemory(int64_t bytes);

  KernelOp kernel;
  TargetAttr target;
  Emitter e;
  mlir::gpu::GPUFuncOp function;

private:
  llvm::DenseMap<mlir::Value, Vals> components;
};

/// Replaces each kernel by the function that `lower` builds, in a module of its
/// own or in one for all.
mlir::LogicalResult moveKernels(
    mlir::ModuleOp module, bool singleModule,
    llvm::function_ref<mlir::LogicalResult(KernelOp, mlir::gpu::GPUModuleOp)>
        lower);

} // namespace tile

#endif // TILE_LIB_LOWER_KERNELS_H
