// The COM objects of the mock device. One struct stands for every kind, and each kind has its own table of methods.
#pragma once

#define COBJMACROS
#include <windows.h>
// d3d12.h needs windows.h.
#include <directx/d3d12.h>
#include <stddef.h>

enum Kind { kDevice, kQueue, kCommandList, kResource, kFence, kDescriptorHeap, kOther, kKindCount };

struct Object {
  void** methods;
  LONG references;
  enum Kind kind;
  struct PrivateData* private_data;
  char* memory;
  UINT64 fence_value;
  D3D12_RESOURCE_DESC resource;
  D3D12_HEAP_PROPERTIES heap_properties;
  D3D12_DESCRIPTOR_HEAP_DESC descriptor_heap;
  D3D12_COMMAND_QUEUE_DESC queue;
};

/// Gives each kind the methods of ID3D12DeviceChild. Any other method does nothing until it is set.
struct Object* make_device_object(void);
struct Object* make_object(enum Kind kind);
void set_method(enum Kind kind, size_t slot, void* method);

#define SET_METHOD(kind, interface, name, method) \
  set_method(kind, offsetof(interface##Vtbl, name) / sizeof(void*), (void*)(method))
