//===- Adapter.cpp - What a physical device offers ------------------------===//

#include "Adapter.h"

#include <algorithm>
#include <thread>

namespace tile::runtime::vulkan {
namespace {

/// Its macro is among the provisional headers.
constexpr const char *kPortabilitySubset = "VK_KHR_portability_subset";

using Extensions = std::set<std::string, std::less<>>;

template <typename Head, typename Link>
void chain(Head &head, Link &link) {
  link.pNext = std::exchange(head.pNext, &link);
}

/// Queries an adapter, leaving zeros in the structs of absent extensions.
struct Query {
  const Instance &instance;
  VkPhysicalDevice handle;
  Extensions extensions;

  /// A null `extension` stands for Vulkan 1.1 itself.
  bool has(const char *extension) const {
    return !extension || extensions.contains(extension);
  }

  template <typename T>
  T getProperties(VkStructureType type, const char *extension = nullptr) const {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): no driver.
    T properties = {type};
    VkPhysicalDeviceProperties2 head = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties};
    if (has(extension))
      instance.vkGetPhysicalDeviceProperties2(handle, &head);
    return properties;
  }

  template <typename T>
  T getFeatures(VkStructureType type, const char *extension = nullptr) const {
    T features = {type};
    VkPhysicalDeviceFeatures2 head = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features};
    if (has(extension))
      instance.vkGetPhysicalDeviceFeatures2(handle, &head);
    return features;
  }
};

std::set<Feature> findFeatures(const Query &query) {
  VkPhysicalDeviceFeatures2 core = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  query.instance.vkGetPhysicalDeviceFeatures2(query.handle, &core);
  auto storage8 = query.getFeatures<VkPhysicalDevice8BitStorageFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES,
      VK_KHR_8BIT_STORAGE_EXTENSION_NAME);
  auto storage16 = query.getFeatures<VkPhysicalDevice16BitStorageFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES);
  auto model = query.getFeatures<VkPhysicalDeviceVulkanMemoryModelFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
      VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME);
  auto atomics = query.getFeatures<VkPhysicalDeviceShaderAtomicInt64Features>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
      VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME);
  auto floats = query.getProperties<VkPhysicalDeviceFloatControlsProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
      VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);

  bool f64 = core.features.shaderFloat64;
  const std::pair<Feature, bool> offers[] = {
      {Feature::F64, f64},
      {Feature::I64, core.features.shaderInt64},
      {Feature::Atomics64,
       core.features.shaderInt64 && atomics.shaderBufferInt64Atomics},
      {Feature::Storage8, storage8.storageBuffer8BitAccess},
      {Feature::Storage16, storage16.storageBuffer16BitAccess},
      {Feature::DeviceOrdering, model.vulkanMemoryModelDeviceScope},
      {Feature::IeeeSpecials,
       floats.shaderSignedZeroInfNanPreserveFloat32 &&
           floats.shaderRoundingModeRTEFloat32 &&
           (!f64 || (floats.shaderSignedZeroInfNanPreserveFloat64 &&
                     floats.shaderRoundingModeRTEFloat64))},
      {Feature::Subnormals, floats.shaderDenormPreserveFloat32 &&
                                (!f64 || floats.shaderDenormPreserveFloat64)}};
  std::set<Feature> features;
  for (auto [feature, offered] : offers)
    if (offered)
      features.insert(feature);
  return features;
}

int64_t findSubgroupSize(const Query &query) {
  auto subgroups = query.getProperties<VkPhysicalDeviceSubgroupProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  auto control = query.getFeatures<VkPhysicalDeviceSubgroupSizeControlFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
      VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  constexpr VkSubgroupFeatureFlags needed =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  bool usable = (subgroups.supportedOperations & needed) == needed &&
                (subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
                control.computeFullSubgroups;
  return usable ? subgroups.subgroupSize : 1;
}

int64_t findMinSubgroupSize(const Query &query) {
  auto control =
      query.getProperties<VkPhysicalDeviceSubgroupSizeControlProperties>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES,
          VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  return std::max(control.minSubgroupSize, 1U);
}

int64_t findMultiprocessors(const Query &query, VkPhysicalDeviceType type) {
  auto nvidia =
      query.getProperties<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV,
          VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME);
  auto amdActive =
      query.getProperties<VkPhysicalDeviceShaderCoreProperties2AMD>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD,
          VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME);
  auto amd = query.getProperties<VkPhysicalDeviceShaderCorePropertiesAMD>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD,
      VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME);
  auto arm =
      query.getProperties<VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM,
          VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME);
  for (uint32_t count :
       {nvidia.shaderSMCount, amdActive.activeComputeUnitCount,
        amd.shaderEngineCount * amd.shaderArraysPerEngineCount *
            amd.computeUnitsPerShaderArray,
        arm.shaderCoreCount})
    if (count != 0)
      return count;
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU)
    return std::max(std::thread::hardware_concurrency(), 1U);
  return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 32 : 8;
}

DeviceInfo describe(const Query &query,
                    const VkPhysicalDeviceProperties &properties) {
  const VkPhysicalDeviceLimits &limits = properties.limits;
  DeviceInfo info = {
      .name = properties.deviceName,
      .target = "vulkan",
      .isSoftware = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
      .features = findFeatures(query),
      .subgroupSize = findSubgroupSize(query),
      .needsWholeSubgroups = true,
      .multiprocessors = findMultiprocessors(query, properties.deviceType),
      .maxWorkgroupSize = std::min(limits.maxComputeWorkGroupInvocations,
                                   limits.maxComputeWorkGroupSize[0]),
      .maxWorkgroupMemoryBytes = limits.maxComputeSharedMemorySize,
      .maxGrid = {limits.maxComputeWorkGroupCount[0],
                  limits.maxComputeWorkGroupCount[1],
                  limits.maxComputeWorkGroupCount[2]},
      // The scalars' uniform block is a resource too.
      .maxBuffersPerKernel =
          std::min({limits.maxPerStageDescriptorStorageBuffers,
                    limits.maxDescriptorSetStorageBuffers,
                    limits.maxPerStageResources - 1}),
      .maxBindingBytes = limits.maxStorageBufferRange};

  auto driver = query.getProperties<VkPhysicalDeviceDriverProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
      VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME);
  if (driver.driverInfo[0] != '\0')
    info.name += concat(", ", driver.driverInfo);
  // Lavapipe 22 has the cap and 26 doesn't, so those between are taken to have
  // it. Old ones report version 0.0.1.
  if (properties.vendorID == VK_VENDOR_ID_MESA && info.isSoftware &&
      VK_API_VERSION_MAJOR(properties.driverVersion) < 26)
    info.maxLoopTrips = 65535;
  return info;
}

/// Sets the adapter's queue family, if it has one for compute.
bool findQueueFamily(const Instance &instance, Adapter &adapter) {
  uint32_t count = 0;
  instance.vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count,
                                                    nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  instance.vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count,
                                                    families.data());
  for (uint32_t i = 0; i < count; ++i) {
    // A compute queue can also copy, whether or not it says so.
    if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) {
      adapter.queueFamily = i;
      adapter.timestampBits = families[i].timestampValidBits;
      return true;
    }
  }
  return false;
}

/// Vulkan's way of listing: once for the count, and once for the items.
template <typename T, typename Call>
Result<std::vector<T>> enumerate(Instance &instance, std::string_view doing,
                                 Call call) {
  uint32_t count = 0;
  TILE_TRY(instance.check(call(&count, nullptr), doing));
  std::vector<T> items(count);
  TILE_TRY(instance.check(call(&count, items.data()), doing));
  items.resize(count);
  return items;
}

} // namespace

Result<std::vector<Adapter>> findAdapters(Instance &instance) {
  auto handles = enumerate<VkPhysicalDevice>(
      instance, "listing the devices",
      [&](uint32_t *count, VkPhysicalDevice *items) {
        return instance.vkEnumeratePhysicalDevices(instance.handle, count,
                                                   items);
      });
  // The loader fails here when drivers are installed, but not their hardware.
  if (!handles)
    return fail(ErrorCode::Unavailable, handles.error().message);

  std::vector<Adapter> adapters;
  for (VkPhysicalDevice handle : *handles) {
    Adapter adapter = {handle};
    instance.vkGetPhysicalDeviceProperties(handle, &adapter.properties);
    if (adapter.properties.apiVersion < VK_API_VERSION_1_1 ||
        !findQueueFamily(instance, adapter))
      continue;
    auto list = [&](uint32_t *count, VkExtensionProperties *items) {
      return instance.vkEnumerateDeviceExtensionProperties(handle, nullptr,
                                                           count, items);
    };
    TILE_ASSIGN(auto extensions, enumerate<VkExtensionProperties>(
                                     instance, "listing the extensions", list));
    Query query = {instance, handle};
    for (const VkExtensionProperties &extension : extensions)
      query.extensions.emplace(extension.extensionName);

    adapter.info = describe(query, adapter.properties);
    adapter.info.id = concat("vulkan:", adapters.size());
    instance.vkGetPhysicalDeviceMemoryProperties(handle, &adapter.memory);
    adapter.maxAllocationBytes =
        query
            .getProperties<VkPhysicalDeviceMaintenance3Properties>(
                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
            .maxMemoryAllocationSize;
    adapter.minSubgroupSize = findMinSubgroupSize(query);
    adapter.hasFloatControls =
        query.has(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
    adapter.isPortabilitySubset = query.has(kPortabilitySubset);
    adapters.push_back(std::move(adapter));
  }
  if (adapters.empty())
    return fail(ErrorCode::Unavailable,
                "no device has Vulkan 1.1 and a compute queue");
  return adapters;
}

Result<VkDevice> createDevice(Instance &instance, const Adapter &adapter) {
  // The Vulkan memory model stays off: modules use GLSL450's, in which the
  // device scope needs no feature. Its offer is only the driver's word that
  // the scope works.
  const std::set<Feature> &wanted = adapter.info.features;
  std::vector<const char *> extensions;
  VkPhysicalDeviceFeatures2 features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  features.features.shaderFloat64 = wanted.contains(Feature::F64);
  features.features.shaderInt64 = wanted.contains(Feature::I64);

  VkPhysicalDevice8BitStorageFeatures storage8 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES,
      .storageBuffer8BitAccess = VK_TRUE};
  if (wanted.contains(Feature::Storage8)) {
    extensions.push_back(VK_KHR_8BIT_STORAGE_EXTENSION_NAME);
    chain(features, storage8);
  }
  VkPhysicalDevice16BitStorageFeatures storage16 = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
      .storageBuffer16BitAccess = VK_TRUE};
  if (wanted.contains(Feature::Storage16))
    chain(features, storage16);
  VkPhysicalDeviceShaderAtomicInt64Features atomics = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
      .shaderBufferInt64Atomics = VK_TRUE};
  if (wanted.contains(Feature::Atomics64)) {
    extensions.push_back(VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME);
    chain(features, atomics);
  }
  VkPhysicalDeviceSubgroupSizeControlFeatures control = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
      .computeFullSubgroups = VK_TRUE};
  if (adapter.info.subgroupSize > 1) {
    extensions.push_back(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
    chain(features, control);
  }
  if (adapter.hasFloatControls)
    extensions.push_back(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME);
  // A device that has it must be given it. It only limits graphics.
  if (adapter.isPortabilitySubset)
    extensions.push_back(kPortabilitySubset);

  float priority = 1;
  VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = adapter.queueFamily,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                             .pNext = &features,
                             .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queue,
                             .enabledExtensionCount =
                                 static_cast<uint32_t>(extensions.size()),
                             .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  TILE_TRY(instance.check(
      instance.vkCreateDevice(adapter.handle, &info, nullptr, &device),
      "creating the device"));
  return device;
}

} // namespace tile::runtime::vulkan
