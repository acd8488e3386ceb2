/* The fake Windows' dxgi.dll. It is a DLL of its own, so that a test can see whether it stays loaded. */
#define INITGUID
#include "fake/fake.h"
#include <dxgi.h>

typedef struct {
    IDXGIAdapter interface_;
    unsigned number;
} Adapter;

static ULONG WINAPI release_adapter(IDXGIAdapter *adapter) {
    HeapFree(GetProcessHeap(), 0, adapter);
    fake_count_open(-1);
    return 0;
}

static HRESULT WINAPI describe_adapter(IDXGIAdapter *adapter, DXGI_ADAPTER_DESC *description) {
    if (fake_fails("GetDesc")) return E_FAIL;
    memset(description, 0x55, sizeof *description);
    description->AdapterLuid = fake_luid(((Adapter *)adapter)->number);
    return S_OK;
}

static IDXGIAdapterVtbl adapter_methods = {.Release = release_adapter, .GetDesc = describe_adapter};

static HRESULT WINAPI enumerate_adapters(IDXGIFactory *factory, UINT place, IDXGIAdapter **out) {
    *out = NULL;
    if (fake_fails("EnumAdapters")) return E_FAIL;
    if (!fake_dxgi_adapter(place)) return DXGI_ERROR_NOT_FOUND;
    Adapter *adapter = HeapAlloc(GetProcessHeap(), 0, sizeof *adapter);
    *adapter = (Adapter){{&adapter_methods}, fake_dxgi_adapter(place)};
    *out = &adapter->interface_;
    fake_count_open(1);
    return S_OK;
}

static ULONG WINAPI release_factory(IDXGIFactory *factory) {
    fake_count_open(-1);
    return 0;
}

static IDXGIFactoryVtbl factory_methods = {.Release = release_factory, .EnumAdapters = enumerate_adapters};
static IDXGIFactory factory = {&factory_methods};

__declspec(dllexport) HRESULT WINAPI CreateDXGIFactory(REFIID wanted, void **out) {
    *out = NULL;
    if (fake_fails("CreateDXGIFactory")) return DXGI_ERROR_INVALID_CALL;
    if (!IsEqualGUID(wanted, &IID_IDXGIFactory)) return E_NOINTERFACE;
    *out = &factory;
    fake_count_open(1);
    return S_OK;
}
