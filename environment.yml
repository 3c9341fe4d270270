# Builds and tests Tile without root. docs/building.md has the commands.
name: tile
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake>=3.25
  - ninja
  - gcc_linux-64=14
  - gxx_linux-64=14
  - mlir=22.1
  - llvmdev=22.1
  - cpp-expected
  - dlpack
  - nlohmann_json
  - libvulkan-headers
  - tbb-devel
  - zlib
  - zstd
  - wgpu-native=27
  - webgpu-headers=0.0.0.2024.11.12.bac5208
  # The Python package
  - python=3.12
  - nanobind=2
  - scikit-build-core
  - pip
  # The tests
  - gmock
  - gtest
  - libvulkan-loader
  - lit=22.1
  - mpfr
  - numpy
  - spirv-tools
  - vulkan-validation-layers
