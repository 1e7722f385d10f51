// The device answers as a desktop GPU of feature level 12_1 would, and it performs copies.
#include "mock_device.h"

#include <stdio.h>

#include "mock_object.h"

enum { kShaderModel = 0x66, kAddressBits = 40, kWaveLanes = 32, kDescriptorSize = 32, kFirstDescriptor = 0x10000 };

static void choose_feature_level(D3D12_FEATURE_DATA_FEATURE_LEVELS* levels) {
  levels->MaxSupportedFeatureLevel = D3D_FEATURE_LEVEL_1_0_CORE;
  for (UINT i = 0; i < levels->NumFeatureLevels; ++i) {
    const D3D_FEATURE_LEVEL level = levels->pFeatureLevelsRequested[i];
    if (level <= D3D_FEATURE_LEVEL_12_1)
      levels->MaxSupportedFeatureLevel = max(level, levels->MaxSupportedFeatureLevel);
  }
}

static HRESULT check_feature(struct Object* self, D3D12_FEATURE feature, void* answer, UINT size) {
  switch (feature) {
    case D3D12_FEATURE_FEATURE_LEVELS: choose_feature_level(answer); break;
    case D3D12_FEATURE_ROOT_SIGNATURE: break;
    case D3D12_FEATURE_SHADER_MODEL: {
      D3D12_FEATURE_DATA_SHADER_MODEL* model = answer;
      model->HighestShaderModel = min((int)model->HighestShaderModel, kShaderModel);
      break;
    }
    case D3D12_FEATURE_FORMAT_SUPPORT: {
      D3D12_FEATURE_DATA_FORMAT_SUPPORT* format = answer;
      memset(&format->Support1, 0xff, sizeof format->Support1);
      memset(&format->Support2, 0xff, sizeof format->Support2);
      break;
    }
    case D3D12_FEATURE_D3D12_OPTIONS:
      *(D3D12_FEATURE_DATA_D3D12_OPTIONS*)answer = (D3D12_FEATURE_DATA_D3D12_OPTIONS){
          .DoublePrecisionFloatShaderOps = TRUE,
          .MinPrecisionSupport = D3D12_SHADER_MIN_PRECISION_SUPPORT_16_BIT,
          .TiledResourcesTier = D3D12_TILED_RESOURCES_TIER_3,
          .ResourceBindingTier = D3D12_RESOURCE_BINDING_TIER_3,
          .TypedUAVLoadAdditionalFormats = TRUE,
          .MaxGPUVirtualAddressBitsPerResource = kAddressBits,
          .ResourceHeapTier = D3D12_RESOURCE_HEAP_TIER_2,
      };
      break;
    case D3D12_FEATURE_D3D12_OPTIONS1:
      *(D3D12_FEATURE_DATA_D3D12_OPTIONS1*)answer = (D3D12_FEATURE_DATA_D3D12_OPTIONS1){
          .WaveOps = TRUE,
          .WaveLaneCountMin = kWaveLanes,
          .WaveLaneCountMax = kWaveLanes,
          .TotalLaneCount = 128 * kWaveLanes,
          .ExpandedComputeResourceStates = TRUE,
          .Int64ShaderOps = TRUE,
      };
      break;
    case D3D12_FEATURE_D3D12_OPTIONS4:
      *(D3D12_FEATURE_DATA_D3D12_OPTIONS4*)answer =
          (D3D12_FEATURE_DATA_D3D12_OPTIONS4){.Native16BitShaderOpsSupported = TRUE};
      break;
    case D3D12_FEATURE_GPU_VIRTUAL_ADDRESS_SUPPORT:
      *(D3D12_FEATURE_DATA_GPU_VIRTUAL_ADDRESS_SUPPORT*)answer =
          (D3D12_FEATURE_DATA_GPU_VIRTUAL_ADDRESS_SUPPORT){kAddressBits, kAddressBits};
      break;
    default: memset(answer, 0, size);
  }
  return S_OK;
}

static HRESULT create_queue(struct Object* self, const D3D12_COMMAND_QUEUE_DESC* queue, REFIID id,
                            struct Object** out) {
  *out = make_object(kQueue);
  (*out)->queue = *queue;
  return S_OK;
}

/// An allocator or a pipeline state.
static HRESULT create_other(struct Object* self, void* description, REFIID id, struct Object** out) {
  if (out) *out = make_object(kOther);
  return S_OK;
}

static HRESULT create_command_signature(struct Object* self, void* description, void* root, REFIID id,
                                        struct Object** out) {
  return create_other(self, description, id, out);
}

static HRESULT create_root_signature(struct Object* self, UINT nodes, void* blob, SIZE_T size, REFIID id,
                                     struct Object** out) {
  return create_other(self, blob, id, out);
}

static HRESULT create_command_list(struct Object* self, UINT nodes, D3D12_COMMAND_LIST_TYPE type, void* allocator,
                                   void* state, REFIID id, struct Object** out) {
  *out = make_object(kCommandList);
  (*out)->queue.Type = type;
  return S_OK;
}

static HRESULT create_descriptor_heap(struct Object* self, const D3D12_DESCRIPTOR_HEAP_DESC* heap, REFIID id,
                                      struct Object** out) {
  *out = make_object(kDescriptorHeap);
  (*out)->descriptor_heap = *heap;
  return S_OK;
}

static HRESULT create_fence(struct Object* self, UINT64 value, int flags, REFIID id, struct Object** out) {
  *out = make_object(kFence);
  (*out)->fence_value = value;
  return S_OK;
}

static HRESULT create_resource(struct Object* self, const D3D12_HEAP_PROPERTIES* heap, int flags,
                               const D3D12_RESOURCE_DESC* resource, int state, void* clear_value, REFIID id,
                               struct Object** out) {
  if (resource->Width == 0) return E_INVALIDARG;  // as Direct3D does
  char* memory = VirtualAlloc(NULL, resource->Width, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  if (!memory) return E_OUTOFMEMORY;
  *out = make_object(kResource);
  (*out)->resource = *resource;
  (*out)->heap_properties = *heap;
  (*out)->memory = memory;
  return S_OK;
}

static UINT node_count(void) {
  return 1;
}

static UINT descriptor_size(void) {
  return kDescriptorSize;
}

static HRESULT unsupported(void) {
  return DXGI_ERROR_UNSUPPORTED;
}

static HRESULT list_meta_commands(struct Object* self, UINT* count) {
  *count = 0;
  return S_OK;
}

// A method that returns a struct gets the address for it, and returns that address.

static LUID* adapter_id(struct Object* self, LUID* out) {
  *out = (LUID){1, 0};
  return out;
}

static void* custom_heap(struct Object* self, D3D12_HEAP_PROPERTIES* out) {
  *out = (D3D12_HEAP_PROPERTIES){D3D12_HEAP_TYPE_CUSTOM, D3D12_CPU_PAGE_PROPERTY_WRITE_COMBINE, D3D12_MEMORY_POOL_L0, 1,
                                 1};
  return out;
}

static void* describe_queue(struct Object* self, D3D12_COMMAND_QUEUE_DESC* out) {
  *out = self->queue;
  return out;
}

static void* describe_resource(struct Object* self, D3D12_RESOURCE_DESC* out) {
  *out = self->resource;
  return out;
}

static void* describe_descriptor_heap(struct Object* self, D3D12_DESCRIPTOR_HEAP_DESC* out) {
  *out = self->descriptor_heap;
  return out;
}

static void* first_descriptor(struct Object* self, UINT64* out) {
  *out = kFirstDescriptor;
  return out;
}

static HRESULT get_heap_properties(struct Object* self, D3D12_HEAP_PROPERTIES* properties, D3D12_HEAP_FLAGS* flags) {
  if (properties) *properties = self->heap_properties;
  if (flags) *flags = D3D12_HEAP_FLAG_NONE;
  return S_OK;
}

static HRESULT map(struct Object* self, UINT subresource, void* range, void** out) {
  if (out) *out = self->memory;
  return S_OK;
}

static void* address(struct Object* self) {
  return self->memory;
}

static D3D12_COMMAND_LIST_TYPE list_type(struct Object* self) {
  return self->queue.Type;
}

static HRESULT signal_fence(struct Object* self, struct Object* fence, UINT64 value) {
  fence->fence_value = value;
  return S_OK;
}

static UINT64 completed_value(struct Object* self) {
  return self->fence_value;
}

static HRESULT set_event_on_completion(struct Object* self, UINT64 value, HANDLE event) {
  if (event) SetEvent(event);
  return S_OK;
}

static void copy_region(struct Object* self, struct Object* to, UINT64 to_offset, struct Object* from,
                        UINT64 from_offset, UINT64 size) {
  if (to_offset + size > to->resource.Width || from_offset + size > from->resource.Width) return;
  memmove(to->memory + to_offset, from->memory + from_offset, size);
}

static void copy_resource(struct Object* self, struct Object* to, struct Object* from) {
  copy_region(self, to, 0, from, 0, from->resource.Width);
}

static void set_device_methods(void) {
  SET_METHOD(kDevice, ID3D12Device5, GetNodeCount, node_count);
  SET_METHOD(kDevice, ID3D12Device5, CheckFeatureSupport, check_feature);
  SET_METHOD(kDevice, ID3D12Device5, CreateCommandQueue, create_queue);
  SET_METHOD(kDevice, ID3D12Device5, CreateCommandAllocator, create_other);
  SET_METHOD(kDevice, ID3D12Device5, CreateComputePipelineState, create_other);
  SET_METHOD(kDevice, ID3D12Device5, CreatePipelineState, create_other);
  SET_METHOD(kDevice, ID3D12Device5, CreateCommandList, create_command_list);
  SET_METHOD(kDevice, ID3D12Device5, CreateCommandSignature, create_command_signature);
  SET_METHOD(kDevice, ID3D12Device5, CreateRootSignature, create_root_signature);
  SET_METHOD(kDevice, ID3D12Device5, CreateDescriptorHeap, create_descriptor_heap);
  SET_METHOD(kDevice, ID3D12Device5, CreateCommittedResource, create_resource);
  SET_METHOD(kDevice, ID3D12Device5, CreateFence, create_fence);
  SET_METHOD(kDevice, ID3D12Device5, GetDescriptorHandleIncrementSize, descriptor_size);
  SET_METHOD(kDevice, ID3D12Device5, GetAdapterLuid, adapter_id);
  SET_METHOD(kDevice, ID3D12Device5, GetCustomHeapProperties, custom_heap);
  SET_METHOD(kDevice, ID3D12Device5, EnumerateMetaCommands, list_meta_commands);
  SET_METHOD(kDevice, ID3D12Device5, EnumerateMetaCommandParameters, unsupported);
  SET_METHOD(kDevice, ID3D12Device5, CreateMetaCommand, unsupported);
}

static void set_child_methods(void) {
  SET_METHOD(kQueue, ID3D12CommandQueue, GetDesc, describe_queue);
  SET_METHOD(kQueue, ID3D12CommandQueue, Signal, signal_fence);
  SET_METHOD(kResource, ID3D12Resource, GetDesc, describe_resource);
  SET_METHOD(kResource, ID3D12Resource, Map, map);
  SET_METHOD(kResource, ID3D12Resource, GetGPUVirtualAddress, address);
  SET_METHOD(kResource, ID3D12Resource, GetHeapProperties, get_heap_properties);
  SET_METHOD(kDescriptorHeap, ID3D12DescriptorHeap, GetDesc, describe_descriptor_heap);
  SET_METHOD(kDescriptorHeap, ID3D12DescriptorHeap, GetCPUDescriptorHandleForHeapStart, first_descriptor);
  SET_METHOD(kDescriptorHeap, ID3D12DescriptorHeap, GetGPUDescriptorHandleForHeapStart, first_descriptor);
  SET_METHOD(kFence, ID3D12Fence, GetCompletedValue, completed_value);
  SET_METHOD(kFence, ID3D12Fence, SetEventOnCompletion, set_event_on_completion);
  SET_METHOD(kCommandList, ID3D12GraphicsCommandList, GetType, list_type);
  SET_METHOD(kCommandList, ID3D12GraphicsCommandList, CopyBufferRegion, copy_region);
  SET_METHOD(kCommandList, ID3D12GraphicsCommandList, CopyResource, copy_resource);
}

struct MockDevice make_mock_device(void) {
  static const GUID kDirectMlDevice = {0x6dbd6437, 0x96fd, 0x423f, {0xa9, 0x8c, 0xae, 0x5e, 0x7c, 0x2a, 0x57, 0x3f}};
  typedef HRESULT (*CreateDevice)(void* direct3d, int flags, REFIID id, void** out);

  struct Object* direct3d = make_device_object();
  set_device_methods();
  set_child_methods();
  struct MockDevice result = {.queue = make_object(kQueue)};
  CreateDevice create = (CreateDevice)GetProcAddress(LoadLibraryA("DirectML.dll"), "DMLCreateDevice");
  if (!create || FAILED(create(direct3d, 0, &kDirectMlDevice, &result.directml))) {
    puts("fatal\tDirectML.dll cannot create its device");
    exit(1);
  }
  return result;
}
