// Stands in for dxgi.dll and dxcore.dll, which describe the mock device's adapter: no known vendor, and 8 GiB.
#include <windows.h>
// dxgi1_6.h needs windows.h.
#include <dxgi1_6.h>
#include <stddef.h>

enum { kMostMethods = 64 };

static void* factory_methods[kMostMethods];
static void* adapter_methods[kMostMethods];
static void** factory = factory_methods;
static void** adapter = adapter_methods;

static HRESULT not_implemented(void) {
  return E_NOTIMPL;
}

static HRESULT not_found(void) {
  return DXGI_ERROR_NOT_FOUND;
}

static ULONG reference_count(void) {
  return 1;
}

static HRESULT query_interface(void* self, REFIID id, void** out) {
  *out = self;
  return S_OK;
}

static HRESULT adapter_by_id(void* self, LUID luid, REFIID id, void** out) {
  *out = (void*)&adapter;
  return S_OK;
}

static HRESULT adapter_by_index(void* self, UINT index, void** out) {
  *out = index == 0 ? (void*)&adapter : NULL;
  return index == 0 ? S_OK : DXGI_ERROR_NOT_FOUND;
}

static HRESULT describe(void* self, DXGI_ADAPTER_DESC* out) {
  *out = (DXGI_ADAPTER_DESC){.Description = L"Mock",
                             .VendorId = 0xffff,
                             .DeviceId = 1,
                             .DedicatedVideoMemory = 8ULL << 30,
                             .SharedSystemMemory = 8ULL << 30,
                             .AdapterLuid = {1, 0}};
  return S_OK;
}

// Each later description begins with the fields of the first.

static HRESULT describe1(void* self, DXGI_ADAPTER_DESC1* out) {
  memset(out, 0, sizeof *out);
  return describe(self, (DXGI_ADAPTER_DESC*)out);
}

static HRESULT describe2(void* self, DXGI_ADAPTER_DESC2* out) {
  memset(out, 0, sizeof *out);
  return describe(self, (DXGI_ADAPTER_DESC*)out);
}

static HRESULT driver_version(void* self, REFGUID id, LARGE_INTEGER* out) {
  out->QuadPart = 32LL << 48;
  return S_OK;
}

#define SET_METHOD(table, interface, name, method) \
  (table)[offsetof(interface##Vtbl, name) / sizeof(void*)] = (void*)(method)

static void set_common_methods(void** table) {
  for (int slot = 0; slot < kMostMethods; ++slot) table[slot] = (void*)not_implemented;
  SET_METHOD(table, IUnknown, QueryInterface, query_interface);
  SET_METHOD(table, IUnknown, AddRef, reference_count);
  SET_METHOD(table, IUnknown, Release, reference_count);
}

__declspec(dllexport) HRESULT CreateDXGIFactory(REFIID id, void** out) {
  set_common_methods(factory_methods);
  SET_METHOD(factory_methods, IDXGIFactory6, EnumAdapterByLuid, adapter_by_id);
  SET_METHOD(factory_methods, IDXGIFactory6, EnumAdapters, adapter_by_index);
  SET_METHOD(factory_methods, IDXGIFactory6, EnumAdapters1, adapter_by_index);
  SET_METHOD(factory_methods, IDXGIFactory6, EnumAdapterByGpuPreference, not_found);
  set_common_methods(adapter_methods);
  SET_METHOD(adapter_methods, IDXGIAdapter3, GetDesc, describe);
  SET_METHOD(adapter_methods, IDXGIAdapter3, GetDesc1, describe1);
  SET_METHOD(adapter_methods, IDXGIAdapter3, GetDesc2, describe2);
  SET_METHOD(adapter_methods, IDXGIAdapter3, CheckInterfaceSupport, driver_version);
  *out = (void*)&factory;
  return S_OK;
}

__declspec(dllexport) HRESULT CreateDXGIFactory1(REFIID id, void** out) {
  return CreateDXGIFactory(id, out);
}

__declspec(dllexport) HRESULT CreateDXGIFactory2(UINT flags, REFIID id, void** out) {
  return CreateDXGIFactory(id, out);
}

__declspec(dllexport) HRESULT DXCoreCreateAdapterFactory(REFIID id, void** out) {
  *out = NULL;
  return E_NOTIMPL;
}
