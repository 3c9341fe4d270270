//===- Pipeline.h - Loaded modules and kernels ------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_DRIVERS_VULKAN_PIPELINE_H
#define TILE_RUNTIME_DRIVERS_VULKAN_PIPELINE_H

#include "Context.h"
#include "Driver.h"

namespace tile::runtime::vulkan {

struct Shader final : Driver::Code {
  static Result<std::unique_ptr<Shader>> create(SharedContext context,
                                                const Module &module);

  SharedContext context;
  Owned<VkShaderModule> handle;
  bool needsFullSubgroups = false;
};

struct Pipeline final : Driver::Function {
  static Result<std::unique_ptr<Pipeline>> create(const Shader &shader,
                                                  const Kernel &kernel);

  SharedContext context;
  Owned<VkDescriptorSetLayout> setLayout;
  Owned<VkPipelineLayout> layout;
  Owned<VkPipeline> handle;
  std::vector<uint32_t> scalarBits;
  /// The size of the scalars' block, in whole 16-byte rows; 0 without one.
  int64_t uniformBytes = 0;
};

} // namespace tile::runtime::vulkan

#endif // TILE_RUNTIME_DRIVERS_VULKAN_PIPELINE_H
