cmake_minimum_required(VERSION 3.26)
project(octvox LANGUAGES NONE)

option(OCTVOX_REQUIRE_NATIVE "Fail if the native module cannot be built" OFF)
option(OCTVOX_WERROR "Treat warnings as errors" OFF)
option(OCTVOX_CHECKING "Build the checking executor that the tests run CUDA pipelines on" OFF)
set(OCTVOX_CUDA AUTO CACHE STRING "Build the CUDA module: ON, OFF, or AUTO for whenever nvcc works")

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()
find_package(Python COMPONENTS Interpreter Development.Module)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11
   OR NOT UNIX OR NOT Python_FOUND)
  set(needs "The native back end needs GCC 11 or later, or Clang, and Python's headers")
  if(OCTVOX_REQUIRE_NATIVE OR OCTVOX_CUDA STREQUAL "ON")
    message(FATAL_ERROR "${needs}")
  endif()
  message(WARNING "${needs}; octvox will run on Numba alone")
  return()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Contraction into fused multiply-adds would change results between processors. The next two
# flags change no value: they only let floor and sqrt vectorise. No vector crosses a real call,
# so the warnings about their calling convention do not apply.
set(host_flags -ffp-contract=off -fno-trapping-math -fno-math-errno -Wall -Wextra -Wno-psabi)
set(device_flags --fmad=false --extended-lambda --threads=0 -Xcompiler=-ffp-contract=off,-Wall)
if(OCTVOX_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND device_flags -Werror=all-warnings -Xcompiler=-Werror)
endif()

function(octvox_module name)
  pybind11_add_module(${name} NO_EXTRAS ${ARGN})
  target_include_directories(${name} PRIVATE csrc)
  target_compile_definitions(${name} PRIVATE OCTVOX_VERSION="${SKBUILD_PROJECT_VERSION_FULL}")
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags}>")
  target_link_libraries(${name} PRIVATE Threads::Threads)
  install(TARGETS ${name} LIBRARY DESTINATION octvox)
endfunction()

octvox_module(_native
  csrc/bindings/native.cpp
  csrc/bindings/text.cpp
  csrc/cpu/bounding_box.cpp
  csrc/cpu/cell_keys.cpp
  csrc/cpu/memory.cpp
  csrc/cpu/morton_keys.cpp
  csrc/cpu/pool.cpp
  csrc/cpu/radix_sort.cpp
  csrc/cpu/ray_tables.cpp
  csrc/cpu/sampling.cpp
  csrc/cpu/search.cpp
  csrc/cpu/seating.cpp
  csrc/cpu/segment_sort.cpp
  csrc/cpu/simd.cpp
  csrc/cpu/tree_means.cpp)

if(OCTVOX_CHECKING)
  octvox_module(_checking tests/checking/module.cpp)
  # A fortified longjmp refuses to go from one fibre's stack to another's.
  target_compile_options(_checking PRIVATE -U_FORTIFY_SOURCE)
endif()

if(OCTVOX_CUDA STREQUAL "AUTO")
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    set(OCTVOX_CUDA OFF)
  endif()
endif()

if(OCTVOX_CUDA)
  # Machine code for Hopper, and PTX that the driver compiles for any other card from Turing on.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  octvox_module(_cuda csrc/bindings/cuda.cu csrc/cuda/device.cu)
endif()
