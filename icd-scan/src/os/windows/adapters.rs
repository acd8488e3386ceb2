//! Display adapters, from the display kernel and from DXGI.

use super::{LONGEST_PATH, wide};
use crate::discovery::windows::{Luid, Value};
use std::{ffi::c_void, mem::offset_of, ptr::null_mut};
use windows::Win32::Graphics::Dxgi::{DXGI_ADAPTER_DESC, IDXGIAdapter, IDXGIFactory};
use windows::core::{GUID, HRESULT, Interface};
use windows_sys::Wdk::Graphics::Direct3D::*;
use windows_sys::Win32::System::Registry::{REG_MULTI_SZ, REG_SZ};

const GDI: &str = "gdi32.dll";
const MAX_ADAPTERS: u32 = 1024;
const TRANSLATE_PATH: u32 = 1;

pub fn values(name: &str) -> Vec<(Luid, Value)> {
    let with_value = |adapter: &D3DKMT_ADAPTERINFO| {
        // The query fails unless it is told the value's type.
        let value = [REG_SZ, REG_MULTI_SZ].into_iter().find_map(|kind| query(adapter.hAdapter, name, kind));
        // SAFETY: the enumeration opened this handle, and nothing else uses it.
        unsafe { optional!(GDI, D3DKMTCloseAdapter(&D3DKMT_CLOSEADAPTER { hAdapter: adapter.hAdapter })) };
        Some((luid(adapter.AdapterLuid.LowPart, adapter.AdapterLuid.HighPart), value?))
    };
    enumerate().unwrap_or_default().iter().filter_map(with_value).collect()
}

fn enumerate() -> Option<Vec<D3DKMT_ADAPTERINFO>> {
    let ask = |room, adapters| {
        let mut request = D3DKMT_ENUMADAPTERS2 { NumAdapters: room, pAdapters: adapters };
        // SAFETY: the list is NULL or has that much room.
        let status = unsafe { optional!(GDI, D3DKMTEnumAdapters2(&mut request)) }?;
        (status >= 0).then_some(request.NumAdapters.min(MAX_ADAPTERS))
    };
    let room = ask(0, null_mut())?;
    let mut adapters = vec![D3DKMT_ADAPTERINFO::default(); room as usize];
    let count = ask(room, adapters.as_mut_ptr())?;
    adapters.truncate(count as usize);
    Some(adapters)
}

fn query(adapter: u32, name: &str, kind: u32) -> Option<Value> {
    let mut request =
        D3DDDI_QUERYREGISTRY_INFO { QueryType: D3DDDI_QUERYREGISTRY_ADAPTERKEY, ValueType: kind, ..Default::default() };
    request.QueryFlags.Anonymous.Value = TRANSLATE_PATH;
    request.ValueName.iter_mut().zip(wide(name)).for_each(|(place, unit)| *place = unit);
    let mut output_size = 0;
    for _attempt in 0..2 {
        // The answer begins in the structure's last member and runs on behind it.
        let size = size_of_val(&request) + output_size;
        let mut buffer = vec![request; size.div_ceil(size_of_val(&request))];
        let mut call = D3DKMT_QUERYADAPTERINFO {
            hAdapter: adapter,
            Type: KMTQAITYPE_QUERYREGISTRY,
            pPrivateDriverData: buffer.as_mut_ptr().cast(),
            PrivateDriverDataSize: size as u32,
        };
        // SAFETY: the buffer has at least that size.
        unsafe { optional!(GDI, D3DKMTQueryAdapterInfo(&mut call)) }.filter(|status| *status >= 0)?;
        let answer = buffer.first()?;
        output_size = answer.OutputValueSize as usize;
        let start = offset_of!(D3DDDI_QUERYREGISTRY_INFO, Anonymous);
        match answer.Status {
            D3DDDI_QUERYREGISTRY_STATUS_BUFFER_OVERFLOW if output_size <= 2 * LONGEST_PATH => {}
            D3DDDI_QUERYREGISTRY_STATUS_BUFFER_OVERFLOW => return Some(Value::Unusable),
            D3DDDI_QUERYREGISTRY_STATUS_SUCCESS => {
                let length = output_size.min(size - start) / 2;
                // SAFETY: that many units lie within the buffer.
                let units =
                    unsafe { std::slice::from_raw_parts(buffer.as_ptr().byte_add(start).cast::<u16>(), length) };
                return Some(Value::Text(units.to_vec()));
            }
            _ => break,
        }
    }
    None
}

/// Calls through the interfaces' tables, because the crate's methods build their errors with OLE.
pub fn dxgi_order() -> Option<Vec<Luid>> {
    type Create = unsafe extern "system" fn(*const GUID, *mut *mut c_void) -> HRESULT;
    let create = super::optional::system_function("dxgi.dll", "CreateDXGIFactory")?;
    // SAFETY: each interface is wrapped only after the call that gave it has succeeded, and is released on drop.
    unsafe {
        let mut raw = null_mut();
        let factory = cl_abi::function_at::<Create>(create)(&IDXGIFactory::IID, &mut raw)
            .is_ok()
            .then(|| IDXGIFactory::from_raw(raw))?;
        let adapters = (0..MAX_ADAPTERS).map_while(|index| {
            (factory.vtable().EnumAdapters)(factory.as_raw(), index, &mut raw)
                .is_ok()
                .then(|| IDXGIAdapter::from_raw(raw))
        });
        let luids = adapters.filter_map(|adapter| {
            let mut description = DXGI_ADAPTER_DESC::default();
            let is_described = (adapter.vtable().GetDesc)(adapter.as_raw(), &mut description).is_ok();
            is_described.then(|| luid(description.AdapterLuid.LowPart, description.AdapterLuid.HighPart))
        });
        Some(luids.collect())
    }
}

fn luid(low: u32, high: i32) -> Luid {
    (i64::from(high) << 32 | i64::from(low)).to_le_bytes()
}
