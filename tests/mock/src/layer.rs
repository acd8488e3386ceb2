//! The mock as a layer, which notes each call that it intercepts and passes it down.

use crate::stage::{SCRIPT, reach};
use crate::target::{TARGET, below};
use cl_abi::*;
use mock_script::{Quirk, quirk};
use std::sync::atomic::Ordering;

macro_rules! layer_functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(unsafe extern "system" fn $name($($parameter: $type),*) $(-> $result)? {
            reach(stringify!($name));
            below(slot::$name).unwrap()($($parameter),*)
        })*
        static FUNCTIONS: Dispatch = Dispatch { $($name),* };
    };
}
each_function!(layer_functions);

unsafe fn start(how: &str, target: *mut c_void, length_out: *mut cl_uint, table_out: *mut usize) -> cl_int {
    let copy = || Box::into_raw(Box::new(*target.cast::<[usize; SLOT_COUNT]>())).cast();
    TARGET.store(if SCRIPT.has(Quirk::RemembersTarget) { copy() } else { target.cast() }, Ordering::Release);
    if let Some(error) = reach(how) {
        return error;
    }
    let intercepts = |name: &str| SCRIPT.has(Quirk::Intercepts(name.into()));
    let entry = |slot: usize| match () {
        // A layer from the future has functions that no loader of today may take.
        () if slot >= SLOT_COUNT => 1,
        () if intercepts("*") || intercepts(&slot_name(slot).to_string_lossy()) => FUNCTIONS.addresses()[slot] as usize,
        () if SCRIPT.has(Quirk::CopiesTarget) => *target.cast::<usize>().add(slot),
        () => 0,
    };
    *length_out =
        quirk!(SCRIPT, Quirk::ReportsLayerLength(length) => *length).unwrap_or(SCRIPT.table_length as cl_uint);
    if !SCRIPT.has(Quirk::NoLayerTable) {
        *table_out = crate::table::place_at_edge(&(0..SCRIPT.table_length).map(entry).collect::<Vec<_>>());
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayer(
    _: cl_uint,
    target: *mut c_void,
    length: *mut cl_uint,
    table: *mut usize,
) -> cl_int {
    start("clInitLayer", target, length, table)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayerWithProperties(
    _: cl_uint,
    target: *mut c_void,
    length: *mut cl_uint,
    table: *mut usize,
    _: *const cl_layer_properties,
) -> cl_int {
    start("clInitLayerWithProperties", target, length, table)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clDeinitLayer() -> cl_int {
    reach("clDeinitLayer").unwrap_or(CL_SUCCESS)
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetLayerInfo(
    name: cl_layer_info,
    room: usize,
    out: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let value = match name {
        CL_LAYER_API_VERSION => CL_LAYER_API_VERSION_100.to_ne_bytes().into(),
        _ => format!("{}\0", SCRIPT.name).into_bytes(),
    };
    let value = quirk!(SCRIPT, Quirk::Answers(query, bytes) if *query == name => bytes).unwrap_or(&value);
    if SCRIPT.has(Quirk::Refuses(name)) { CL_INVALID_VALUE } else { query::answer(value, room, out, size) }
}
