// The functions of CUDA's runtime library that must answer: one sm_86 device, whose memory is the host's.
// scripts/runtimes/setup makes every other function of NVIDIA's libraries return success.
#include <stdlib.h>
#include <string.h>

enum {
  kSuccess = 0,
  kOutOfMemory = 2,
  kVersion = 12090,
  kCudnnVersion = 91000,
  kMajor = 8,
  kMinor = 6,
  kWarpSize = 32
};
static const size_t kMemory = 8UL << 30;

/// The layout of CUDA 12's cudaDeviceProp.
struct DeviceProperties {
  char name_and_ids[288];
  size_t global_memory;
  size_t shared_memory_per_block;
  int registers_per_block;
  int warp_size;
  size_t memory_pitch;
  int threads_per_block;
  int threads_per_axis[3];
  int blocks_per_axis[3];
  int clock_rate;
  size_t constant_memory;
  int major;
  int minor;
  char texture_limits[20];
  int multiprocessors;
  char rest[640];
};

int cudaGetDeviceProperties_v2(struct DeviceProperties* out, int device) {
  *out = (struct DeviceProperties){.name_and_ids = "Mock",
                                   .global_memory = kMemory,
                                   .shared_memory_per_block = 48 << 10,
                                   .warp_size = kWarpSize,
                                   .threads_per_block = 1024,
                                   .threads_per_axis = {1024, 1024, 64},
                                   .blocks_per_axis = {0x7fffffff, 65535, 65535},
                                   .major = kMajor,
                                   .minor = kMinor,
                                   .multiprocessors = 28};
  return kSuccess;
}

int cudaDeviceGetAttribute(int* out, int attribute, int device) {
  enum { kMajorAttribute = 75, kMinorAttribute = 76 };
  *out = kWarpSize;
  if (attribute == kMajorAttribute) *out = kMajor;
  if (attribute == kMinorAttribute) *out = kMinor;
  return kSuccess;
}

int cudaGetDeviceCount(int* out) {
  *out = 1;
  return kSuccess;
}

int cudaGetDevice(int* out) {
  *out = 0;
  return kSuccess;
}

int cudaRuntimeGetVersion(int* out) {
  *out = kVersion;
  return kSuccess;
}

int cudaDriverGetVersion(int* out) {
  return cudaRuntimeGetVersion(out);
}

int cudaMemGetInfo(size_t* available, size_t* total) {
  *available = kMemory;
  *total = kMemory;
  return kSuccess;
}

int cudaMalloc(void** out, size_t size) {
  *out = calloc(size + 1, 1);
  return *out ? kSuccess : kOutOfMemory;
}

int cudaMallocHost(void** out, size_t size) {
  return cudaMalloc(out, size);
}

int cudaHostAlloc(void** out, size_t size) {
  return cudaMalloc(out, size);
}

int cudaFree(void* memory) {
  free(memory);
  return kSuccess;
}

int cudaFreeHost(void* memory) {
  return cudaFree(memory);
}

int cudaMemcpy(void* to, const void* from, size_t size) {
  memmove(to, from, size);
  return kSuccess;
}

int cudaMemcpyAsync(void* to, const void* from, size_t size) {
  return cudaMemcpy(to, from, size);
}

int cudnnCreate(void** handle) {
  return cudaMalloc(handle, 0);
}

size_t cudnnGetVersion(void) {
  return kCudnnVersion;
}

const char* cudaGetErrorString(int error) {
  return "an error of the mock device";
}

const char* cudaGetErrorName(int error) {
  return cudaGetErrorString(error);
}
