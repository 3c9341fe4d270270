//===- Pipeline.cpp - Loaded modules and kernels --------------------------===//

#include "Pipeline.h"
#include "ScalarBlock.h"

#include <cstring>

namespace tile::runtime::vulkan {

/// All of Tile's have the device's scope.
static bool hasAtomics(std::span<const uint32_t> instructions) {
  constexpr uint32_t atomicLoad = 227, atomicXor = 242;
  for (size_t i = 0; i < instructions.size();
       i += std::max(instructions[i] >> 16, 1U))
    if (uint32_t opcode = instructions[i] & 0xFFFF;
        opcode >= atomicLoad && opcode <= atomicXor)
      return true;
  return false;
}

Result<std::unique_ptr<Shader>> Shader::create(SharedContext context,
                                               const Module &module) {
  // Vulkan wants aligned words, which a string doesn't promise.
  std::vector<uint32_t> words(module.code.size() / 4);
  constexpr size_t headerWords = 5;
  if (module.code.size() % 4 != 0 || words.size() < headerWords ||
      !module.code.starts_with("\x03\x02\x23\x07"))
    return invalid("its module is not SPIR-V");
  std::memcpy(words.data(), module.code.data(), module.code.size());
  if (context->adapter.lacksDeviceScope &&
      hasAtomics(std::span(words).subspan(headerWords)))
    return unsupported("its atomics need vulkanMemoryModelDeviceScope, as the "
                       "device has vulkanMemoryModel on");

  const Context &vk = *context;
  auto shader = std::make_unique<Shader>();
  shader->context = std::move(context);
  shader->needsFullSubgroups = module.minSubgroupSize > 1;
  TILE_ASSIGN(shader->handle,
              vk.create(vk.vkCreateShaderModule, vk.vkDestroyShaderModule,
                        {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                         .codeSize = module.code.size(),
                         .pCode = words.data()},
                        "creating a shader module"));
  return shader;
}

Result<std::unique_ptr<Pipeline>> Pipeline::create(const Shader &shader,
                                                   const Kernel &kernel) {
  const Context &vk = *shader.context;
  auto pipeline = std::make_unique<Pipeline>();
  pipeline->context = shader.context;
  pipeline->scalarBits = kernel.scalarBits;
  pipeline->uniformBytes = getScalarBlockBytes(kernel.scalarBits);
  uint32_t limit = vk.adapter.properties.limits.maxUniformBufferRange;
  if (pipeline->uniformBytes > limit)
    return unsupported("it needs ", pipeline->uniformBytes,
                       " bytes of scalars, but the limit of ",
                       vk.adapter.info.id, " is ", limit);

  std::vector<VkDescriptorSetLayoutBinding> bindings;
  bindings.reserve(kernel.numBuffers + 1);
  for (uint32_t i = 0; i < kernel.numBuffers; ++i)
    bindings.push_back(
        {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  if (pipeline->uniformBytes > 0)
    bindings.push_back({kernel.numBuffers, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1,
                        VK_SHADER_STAGE_COMPUTE_BIT});
  constexpr std::string_view doing = "creating a pipeline";
  TILE_ASSIGN(
      pipeline->setLayout,
      vk.create(vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout,
                {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                 .bindingCount = static_cast<uint32_t>(bindings.size()),
                 .pBindings = bindings.data()},
                doing));
  VkDescriptorSetLayout setLayout = pipeline->setLayout.get();
  TILE_ASSIGN(pipeline->layout,
              vk.create(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout,
                        {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                         .setLayoutCount = 1,
                         .pSetLayouts = &setLayout},
                        doing));

  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader.handle.get(),
                .pName = kernel.name.c_str()},
      .layout = pipeline->layout.get()};
  // Before SPIR-V 1.6, and unless it is allowed to vary, the subgroup size is
  // the one that the device reports.
  if (shader.needsFullSubgroups)
    info.stage.flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  VkPipeline handle = VK_NULL_HANDLE;
  VkResult result = vk.vkCreateComputePipelines(vk.device, VK_NULL_HANDLE, 1,
                                                &info, nullptr, &handle);
  TILE_ASSIGN(pipeline->handle,
              vk.own(result, handle, vk.vkDestroyPipeline, doing));
  return pipeline;
}

} // namespace tile::runtime::vulkan
