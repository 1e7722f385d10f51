#define INITGUID
#include "mock_object.h"

enum { kMostMethods = 128 };

struct PrivateData {
  GUID id;
  IUnknown* object;
  UINT size;
  struct PrivateData* next;
  char bytes[];
};

static void* methods[kKindCount][kMostMethods];
static struct Object* device;

static INT_PTR do_nothing(void) {
  return 0;
}

static void free_private_data(struct PrivateData* data) {
  if (data->object) IUnknown_Release(data->object);
  free(data);
}

static ULONG add_reference(struct Object* self) {
  return InterlockedIncrement(&self->references);
}

static ULONG release(struct Object* self) {
  const LONG left = InterlockedDecrement(&self->references);
  if (left > 0 || self == device) return left;
  while (self->private_data) {
    struct PrivateData* first = self->private_data;
    self->private_data = first->next;
    free_private_data(first);
  }
  if (self->memory) VirtualFree(self->memory, 0, MEM_RELEASE);
  free(self);
  return 0;
}

static HRESULT query_interface(struct Object* self, REFIID id, void** out) {
  static const GUID* const kCommon[] = {&IID_IUnknown, &IID_ID3D12Object, &IID_ID3D12DeviceChild, &IID_ID3D12Pageable};
  static const GUID* const kOwn[kKindCount][6] = {
      [kDevice] = {&IID_ID3D12Device, &IID_ID3D12Device1, &IID_ID3D12Device2, &IID_ID3D12Device3, &IID_ID3D12Device4,
                   &IID_ID3D12Device5},
      [kQueue] = {&IID_ID3D12CommandQueue},
      [kCommandList] = {&IID_ID3D12CommandList, &IID_ID3D12GraphicsCommandList, &IID_ID3D12GraphicsCommandList4},
      [kResource] = {&IID_ID3D12Resource},
      [kFence] = {&IID_ID3D12Fence},
      [kDescriptorHeap] = {&IID_ID3D12DescriptorHeap},
      [kOther] = {&IID_ID3D12PipelineState, &IID_ID3D12RootSignature}};
  const GUID* const* own = kOwn[self->kind];
  BOOL has_it = FALSE;
  for (size_t i = 0; i < ARRAYSIZE(kCommon); ++i) has_it |= IsEqualGUID(id, kCommon[i]);
  for (size_t i = 0; i < ARRAYSIZE(kOwn[0]) && own[i]; ++i) has_it |= IsEqualGUID(id, own[i]);
  *out = has_it ? self : NULL;
  if (!has_it) return E_NOINTERFACE;
  add_reference(self);
  return S_OK;
}

/// The link that points to the entry, or the one at the end of the list.
static struct PrivateData** find_private_data(struct Object* self, REFGUID id) {
  struct PrivateData** link = &self->private_data;
  while (*link && !IsEqualGUID(id, &(*link)->id)) link = &(*link)->next;
  return link;
}

static HRESULT get_private_data(struct Object* self, REFGUID id, UINT* size, void* out) {
  const struct PrivateData* data = *find_private_data(self, id);
  *size = data ? data->size : 0;
  if (*size == 0) return DXGI_ERROR_NOT_FOUND;
  if (!out) return S_OK;
  memcpy(out, data->bytes, data->size);
  if (data->object) IUnknown_AddRef(data->object);
  return S_OK;
}

static HRESULT set_private_data(struct Object* self, REFGUID id, UINT size, const void* bytes) {
  struct PrivateData** link = find_private_data(self, id);
  struct PrivateData* old = *link;
  *link = calloc(1, sizeof(struct PrivateData) + size);
  **link = (struct PrivateData){.id = *id, .size = size, .next = old ? old->next : NULL};
  if (size > 0) memcpy((*link)->bytes, bytes, size);
  if (old) free_private_data(old);
  return S_OK;
}

static HRESULT set_private_interface(struct Object* self, REFGUID id, IUnknown* object) {
  if (object) IUnknown_AddRef(object);
  set_private_data(self, id, object ? sizeof(void*) : 0, (const void*)&object);
  (*find_private_data(self, id))->object = object;
  return S_OK;
}

static HRESULT get_device(struct Object* self, REFIID id, void** out) {
  return query_interface(device, id, out);
}

void set_method(enum Kind kind, size_t slot, void* method) {
  methods[kind][slot] = method;
}

struct Object* make_object(enum Kind kind) {
  struct Object* object = calloc(1, sizeof(struct Object));
  *object = (struct Object){.methods = methods[kind], .references = 1, .kind = kind};
  return object;
}

struct Object* make_device_object(void) {
  for (enum Kind kind = kDevice; kind < kKindCount; ++kind) {
    for (size_t slot = 0; slot < kMostMethods; ++slot) set_method(kind, slot, (void*)do_nothing);
    SET_METHOD(kind, ID3D12DeviceChild, QueryInterface, query_interface);
    SET_METHOD(kind, ID3D12DeviceChild, AddRef, add_reference);
    SET_METHOD(kind, ID3D12DeviceChild, Release, release);
    SET_METHOD(kind, ID3D12DeviceChild, GetPrivateData, get_private_data);
    SET_METHOD(kind, ID3D12DeviceChild, SetPrivateData, set_private_data);
    SET_METHOD(kind, ID3D12DeviceChild, SetPrivateDataInterface, set_private_interface);
    SET_METHOD(kind, ID3D12DeviceChild, GetDevice, get_device);
  }
  device = make_object(kDevice);
  return device;
}
