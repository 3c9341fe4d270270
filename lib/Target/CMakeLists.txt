tile_add_library(TileTarget
  AttachTarget.cpp
  NVVM/ConvertToNVVM.cpp
  NVVM/CudaBackend.cpp
  SPIRV/ConvertToSPIRV.cpp
  SPIRV/VulkanBackend.cpp
  LINKS TileDialect TileRuntime)
