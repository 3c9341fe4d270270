# The toolchain of `./dev aarch64`: clang, over Debian's arm64 packages in
# CMAKE_SYSROOT.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# LLVM's CMake package insists on all of its tools and archives. The library is
# enough, with this machine's headers.
if(NOT TARGET LLVM)
  add_library(LLVM INTERFACE IMPORTED)
  target_link_libraries(LLVM INTERFACE
    ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/libLLVM.so.22.1)
  set(LLVM_INCLUDE_DIRS /usr/lib/llvm-22/include)
endif()
