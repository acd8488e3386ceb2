//! The [`System`] that asks Windows itself.

use super::{LONGEST_PATH, adapters, path_from_wide, registry::Key, wide};
use crate::discovery::windows::{DeviceNode, DeviceState, Luid, System, Value};
use std::{path::PathBuf, ptr::null_mut};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, ERROR_SUCCESS};
use windows_sys::Win32::Storage::Packaging::Appx::{GetPackagePathByFullName, GetPackagesByPackageFamily};
use windows_sys::Win32::System::Registry::KEY_QUERY_VALUE;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, IsWow64Process};

const CONFIGURATION: &str = "cfgmgr32.dll";
const KERNEL: &str = "kernel32.dll";
const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
const MAX_CHILDREN: usize = 1024;

pub struct LiveSystem;

fn succeeded(status: Option<CONFIGRET>) -> Option<()> {
    (status? == CR_SUCCESS).then_some(())
}

impl System for LiveSystem {
    fn is_wow64(&self) -> bool {
        let mut answer = 0;
        // SAFETY: the pseudo handle is always valid.
        unsafe { IsWow64Process(GetCurrentProcess(), &mut answer) != 0 && answer != 0 }
    }

    fn architecture(&self) -> &str {
        match std::env::consts::ARCH {
            "x86_64" => "x64",
            "aarch64" => "arm64",
            other => other,
        }
    }

    fn adapter_values(&self, name: &str) -> Vec<(Luid, Value)> {
        adapters::values(name)
    }

    fn display_devices(&self) -> Vec<DeviceNode> {
        let locate = |id: &[u16]| {
            let mut node = 0;
            // SAFETY: the identifier ends with a NUL.
            succeeded(unsafe { optional!(CONFIGURATION, CM_Locate_DevNodeW(&mut node, id.as_ptr(), 0)) }).map(|()| node)
        };
        // A device may arrive between the two calls.
        let ids = (0..3).find_map(|_| display_device_ids()).unwrap_or_default();
        ids.split_inclusive(|&unit| unit == 0).take_while(|id| id.len() > 1).filter_map(locate).collect()
    }

    fn children(&self, device: DeviceNode) -> Vec<DeviceNode> {
        let mut node = 0;
        // SAFETY: a stale node only makes the call fail.
        let first = succeeded(unsafe { optional!(CONFIGURATION, CM_Get_Child(&mut node, device, 0)) }).map(|()| node);
        let sibling = |&child: &DeviceNode| {
            // SAFETY: as above.
            succeeded(unsafe { optional!(CONFIGURATION, CM_Get_Sibling(&mut node, child, 0)) }).map(|()| node)
        };
        std::iter::successors(first, sibling).take(MAX_CHILDREN).collect()
    }

    fn class(&self, device: DeviceNode) -> Option<String> {
        let mut text = [0u16; MAX_GUID_STRING_LEN as usize + 1];
        let (mut size, out) = (size_of_val(&text) as u32, text.as_mut_ptr().cast());
        // SAFETY: the buffer has that size.
        succeeded(unsafe {
            optional!(
                CONFIGURATION,
                CM_Get_DevNode_Registry_PropertyW(device, CM_DRP_CLASSGUID, null_mut(), out, &mut size, 0)
            )
        })?;
        path_from_wide(&text).into_os_string().into_string().ok()
    }

    fn state(&self, device: DeviceNode) -> DeviceState {
        let (mut status, mut problem) = (0, 0);
        // SAFETY: a stale node only makes the call fail.
        unsafe { optional!(CONFIGURATION, CM_Get_DevNode_Status(&mut status, &mut problem, device, 0)) };
        match (status & DN_HAS_PROBLEM != 0).then_some(problem) {
            Some(CM_PROB_DISABLED) => DeviceState::Disabled,
            Some(CM_PROB_NEED_RESTART) => DeviceState::AwaitsRestart,
            _ if status & DN_NEED_RESTART != 0 => DeviceState::AwaitsRestart,
            _ => DeviceState::Ready,
        }
    }

    fn device_value(&self, device: DeviceNode, name: &str) -> Option<Value> {
        let (mut key, existing) = (null_mut(), RegDisposition_OpenExisting);
        // SAFETY: a stale node only makes the call fail.
        succeeded(unsafe {
            optional!(
                CONFIGURATION,
                CM_Open_DevNode_Key(device, KEY_QUERY_VALUE, 0, existing, &mut key, CM_REGISTRY_SOFTWARE)
            )
        })?;
        Key(key).value(name)
    }

    fn package_path(&self, family: &str) -> Option<PathBuf> {
        let (family, mut count, mut length) = (wide(family), 0, 0);
        let list = |count: &mut u32, names, length: &mut u32, text| {
            // SAFETY: each buffer is NULL, or has the length that goes with it.
            unsafe { optional!(KERNEL, GetPackagesByPackageFamily(family.as_ptr(), count, names, length, text)) }
        };
        list(&mut count, null_mut(), &mut length, null_mut()).filter(|status| *status == ERROR_INSUFFICIENT_BUFFER)?;
        let (mut names, mut text) = (vec![null_mut(); count as usize], vec![0; length as usize]);
        list(&mut count, names.as_mut_ptr(), &mut length, text.as_mut_ptr())
            .filter(|status| *status == ERROR_SUCCESS)?;

        let (name, mut path, mut room) = (*names.first()?, vec![0; LONGEST_PATH], LONGEST_PATH as u32);
        // SAFETY: the name points into `text`, and the buffer has that length.
        let status = unsafe { optional!(KERNEL, GetPackagePathByFullName(name, &mut room, path.as_mut_ptr())) }?;
        (status == ERROR_SUCCESS).then(|| path_from_wide(&path))
    }

    fn machine_values(&self, key: &str) -> Vec<(PathBuf, Value)> {
        Key::of_machine(key).map(|key| key.values()).unwrap_or_default()
    }

    fn dxgi_order(&self) -> Vec<Luid> {
        adapters::dxgi_order().unwrap_or_default()
    }
}

/// The identifiers of the present display devices, each ending with a NUL.
fn display_device_ids() -> Option<Vec<u16>> {
    let (class, flags, mut length) = (wide(DISPLAY_CLASS), CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT, 0);
    // SAFETY: the filter ends with a NUL.
    succeeded(unsafe { optional!(CONFIGURATION, CM_Get_Device_ID_List_SizeW(&mut length, class.as_ptr(), flags)) })?;
    let mut ids = vec![0; length as usize + 1];
    // SAFETY: as above, and the buffer has more than that length.
    succeeded(unsafe {
        optional!(CONFIGURATION, CM_Get_Device_ID_ListW(class.as_ptr(), ids.as_mut_ptr(), length, flags))
    })?;
    Some(ids)
}
