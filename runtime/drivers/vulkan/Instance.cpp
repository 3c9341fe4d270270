//===- Instance.cpp - The Vulkan loader, and its errors -------------------===//

#include "Instance.h"

#include <algorithm>
#include <dlfcn.h>

namespace tile::runtime::vulkan {

static Error toError(VkResult result) {
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return {ErrorCode::OutOfMemory, "out of host memory"};
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    return {ErrorCode::OutOfMemory, "out of device memory"};
  case VK_ERROR_TOO_MANY_OBJECTS:
    return {ErrorCode::OutOfMemory, "too many objects"};
  case VK_ERROR_DEVICE_LOST:
    return {ErrorCode::DeviceFailure, "the device was lost"};
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return {ErrorCode::Unavailable, "no driver for Vulkan 1.1 is installed"};
  case VK_ERROR_LAYER_NOT_PRESENT:
    // Not `Unavailable`, which callers take as leave to skip the device.
    return {ErrorCode::Unsupported,
            "validation was asked for, but its layers are not installed"};
  default:
    return {ErrorCode::DeviceFailure,
            concat("Vulkan error ", static_cast<int>(result))};
  }
}

Status Instance::check(VkResult result, std::string_view doing) {
  std::scoped_lock lock(mutex);
  if (!validationError.empty())
    return fail(ErrorCode::DeviceFailure,
                concat(doing, " failed validation: ",
                       std::exchange(validationError, {})));
  if (result >= VK_SUCCESS)
    return {};
  Error error = toError(result);
  return fail(error.code, concat(doing, " failed: ", error.message));
}

VkBool32 Instance::onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT,
                             VkDebugUtilsMessageTypeFlagsEXT,
                             const VkDebugUtilsMessengerCallbackDataEXT *data,
                             void *instance) {
  auto &self = *static_cast<Instance *>(instance);
  std::scoped_lock lock(self.mutex);
  if (self.validationError.empty())
    self.validationError = data->pMessage;
  // This makes the layer skip the invalid call, on which a driver may crash.
  return VK_TRUE;
}

static Result<PFN_vkGetInstanceProcAddr> openLoader() {
  // It is never closed, since drivers leave threads and exit handlers behind.
  void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  void *symbol = library ? dlsym(library, "vkGetInstanceProcAddr") : nullptr;
  if (!symbol)
    return fail(ErrorCode::Unavailable,
                concat("no Vulkan loader was found (", dlerror(), ')'));
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(symbol);
}

void Instance::loadCalls(PFN_vkGetInstanceProcAddr getAddress) {
#define TILE_VULKAN_LOAD(name)                                                 \
  name = reinterpret_cast<PFN_##name>(getAddress(handle, #name));
  TILE_VULKAN_INSTANCE_CALLS(TILE_VULKAN_LOAD)
#undef TILE_VULKAN_LOAD
}

Result<std::shared_ptr<Instance>> Instance::adopt(VkInstance handle) {
  TILE_ASSIGN(PFN_vkGetInstanceProcAddr getAddress, openLoader());
  auto instance = std::make_shared<Instance>();
  instance->isOwned = false;
  instance->handle = handle;
  instance->loadCalls(getAddress);
  return instance;
}

static bool hasExtension(PFN_vkGetInstanceProcAddr getAddress,
                         std::string_view name) {
  auto list = reinterpret_cast<PFN_vkEnumerateInstanceExtensionProperties>(
      getAddress(nullptr, "vkEnumerateInstanceExtensionProperties"));
  uint32_t count = 0;
  list(nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  list(nullptr, &count, extensions.data());
  return std::ranges::any_of(extensions, [&](const auto &extension) {
    return extension.extensionName == name;
  });
}

Result<std::shared_ptr<Instance>> Instance::create(bool validate) {
  TILE_ASSIGN(PFN_vkGetInstanceProcAddr getAddress, openLoader());
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .pEngineName = "Tile",
                                   .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application};
  const char *layer = "VK_LAYER_KHRONOS_validation";
  std::vector<const char *> extensions;
  // Without this, the loader hides drivers over other APIs, such as MoltenVK.
  if (hasExtension(getAddress, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
  }
  VkValidationFeatureEnableEXT synchronization =
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  // The layer's cache of shaders is a file that concurrent processes race on.
  VkValidationFeatureDisableEXT cache =
      VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT;
  VkValidationFeaturesEXT features = {
      .sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
      .enabledValidationFeatureCount = 1,
      .pEnabledValidationFeatures = &synchronization,
      .disabledValidationFeatureCount = 1,
      .pDisabledValidationFeatures = &cache};
  if (validate) {
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  }
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();

  auto instance = std::make_shared<Instance>();
  auto createInstance = reinterpret_cast<PFN_vkCreateInstance>(
      getAddress(nullptr, "vkCreateInstance"));
  VkInstance handle = VK_NULL_HANDLE;
  TILE_TRY(instance->check(createInstance(&info, nullptr, &handle),
                           "starting Vulkan"));
  instance->handle = handle;
  instance->loadCalls(getAddress);

  if (validate) {
    VkDebugUtilsMessengerCreateInfoEXT messengerInfo = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = onMessage,
        .pUserData = instance.get()};
    TILE_TRY(instance->check(
        instance->vkCreateDebugUtilsMessengerEXT(handle, &messengerInfo,
                                                 nullptr, &instance->messenger),
        "starting validation"));
  }
  return instance;
}

Instance::~Instance() {
  if (messenger)
    vkDestroyDebugUtilsMessengerEXT(handle, messenger, nullptr);
  if (handle && isOwned)
    vkDestroyInstance(handle, nullptr);
}

} // namespace tile::runtime::vulkan
