//! That an ICD 2 driver also serves a second loader, and a loader that knows only ICD 1.

use crate::check::api::Object;
use crate::check::driver::{DeviceUnderTest, KERNEL_SOURCE, PlatformUnderTest, table_of};
use crate::check::examiner::require_sound;
use crate::check::journal::{self, Case};
use crate::check::judgement::{Judgement, PASSED, Stop, fail, skip};
use crate::check::rule::{INFERRING, Rule, Severity::*, Test};
use crate::check::rules::slots;
use cl_abi::*;

const SET_DATA: &str = "clIcdSetPlatformDispatchDataKHR";

pub const RULES: &[Rule] = &[
    Rule::new(
        "icd2.data-again",
        Error,
        INFERRING,
        "The dispatch data can be set again, and the platform, its devices and new objects then carry the new value.",
        Test::Devices(data_again),
    ),
    Rule::new(
        "icd2.old-table",
        Warning,
        INFERRING,
        "For loaders without ICD 2, the table holds the functions too, and they work with no dispatch data.",
        Test::BeforeData(old_table),
    ),
];

fn data_again(platform: &PlatformUnderTest) -> Judgement {
    let set_data = platform.require_icd2()?.set_data;
    platform.require_dispatch_data()?;
    let all_data_is_sound = new_objects_are_sound(platform).is_ok();

    let is_taken_again = journal::try_case(Case::of(SET_DATA).with_variant("with the same value"), || {
        // SAFETY: see `driver`.
        let status = unsafe { set_data(platform.id(), (&raw const *platform.cl).cast_mut().cast()) };
        require_taken(platform, status)
    });
    if !is_taken_again {
        return PASSED;
    }
    journal::try_case(Case::of(SET_DATA).with_variant("with a new value"), || {
        let again = platform.with_new_dispatch_data();
        require_taken(&again, again.data_status.unwrap_or(CL_SUCCESS))?;
        // An object that was wrong before has a rule of its own.
        if all_data_is_sound {
            new_objects_are_sound(&again)?;
        }
        PASSED
    });
    PASSED
}

fn require_taken(platform: &PlatformUnderTest, status: cl_int) -> Judgement {
    if status != CL_SUCCESS {
        return fail(format!("a second call of {SET_DATA} gave {}", Status(status)));
    }
    match platform.header.fault(platform.id()) {
        Some(fault) => fail(format!("after a second call of {SET_DATA}, the platform {fault}")),
        None => PASSED,
    }
}

fn new_objects_are_sound(platform: &PlatformUnderTest) -> Result<(), Stop> {
    for device in platform.devices() {
        for (handle, object) in one_of_each_kind(&DeviceUnderTest { platform, cl: platform.cl, device }) {
            if let Err(fault) = require_sound(platform.header, object) {
                return fail(format!("after a second call of {SET_DATA}, a {handle} {}", fault.text()));
            }
        }
    }
    Ok(())
}

/// The device, and a new object of each other kind that it can make.
fn one_of_each_kind(device: &DeviceUnderTest) -> Vec<(&'static str, *mut c_void)> {
    fn named<T: Object>(made: Result<*mut T, Stop>) -> Option<(&'static str, *mut c_void)> {
        Some((T::HANDLE, made.ok()?.cast()))
    }
    let mut objects = vec![named(Ok(device.id()))];
    if let Ok(context) = device.context() {
        let (queue, buffer) = (device.queue(context, 0), device.buffer(context));
        let program = device.program_from(context, KERNEL_SOURCE);
        if let (Ok(queue), Ok(buffer)) = (&queue, &buffer) {
            objects.push(named(device.command_event(*queue, *buffer)));
            _ = device.finish(*queue);
        }
        if let (Ok(program), Ok(buffer)) = (&program, &buffer) {
            objects.push(named(device.build(*program).and_then(|built| device.kernel(built, *buffer))));
        }
        let (sampler, user_event) = (device.sampler(context), device.user_event(context));
        objects.extend([named(Ok(context)), named(queue), named(buffer), named(program)]);
        objects.extend([named(sampler), named(user_event)]);
    }
    objects.into_iter().flatten().collect()
}

fn old_table(by_name: &PlatformUnderTest) -> Judgement {
    by_name.require_icd2()?;
    // What the driver lacks by name too is the business of `icd2.core-functions`.
    let is_offered = |&slot: &usize| slots::fault(by_name, &by_name.functions, slot).is_none();
    let offered: Vec<usize> = slots::core(LATEST_VERSION).filter(is_offered).collect();
    if offered.iter().all(|&slot| slots::fault(by_name, &by_name.table, slot).is_some()) {
        return fail("the table holds the tags and no function");
    }

    journal::stage("it was used as a loader without ICD 2 uses it");
    let platform = by_name.without_icd2();
    let required: Vec<usize> = slots::core(platform.queries.version()).filter(is_offered).collect();
    for &slot in &required {
        if let Some(fault) = slots::fault(&platform, &platform.table, slot) {
            journal::record_fault(slots::name(slot), format!("{fault}: {}", slots::name(slot)));
        }
    }
    for device in platform.devices() {
        for (handle, object) in one_of_each_kind(&DeviceUnderTest { platform: &platform, cl: platform.cl, device }) {
            examine_own_table(&platform, handle, &table_of(object), &required);
        }
    }
    if required.is_empty() { skip("the driver gives no function by name") } else { PASSED }
}

/// An object's own table needs only the functions that are routed by its kind.
fn examine_own_table(platform: &PlatformUnderTest, handle: &str, table: &[usize], required: &[usize]) {
    let is_routed_by_it = |slot: usize| PARAMETER_TYPES[slot].first() == Some(&handle);
    let is_empty_only_here =
        |slot| slots::fault(platform, table, slot).is_some() && slots::fault(platform, &platform.table, slot).is_none();
    if let Some(&slot) = required.iter().find(|&&slot| is_routed_by_it(slot) && is_empty_only_here(slot)) {
        journal::record_fault(handle, format!("the table of a {handle} lacks {}", slots::name(slot)));
    }
}

macro_rules! parameter_types {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        /// The types of each slot's parameters.
        const PARAMETER_TYPES: [&[&str]; SLOT_COUNT] = [$(&[$(stringify!($type)),*]),*];
    };
}
each_function!(parameter_types);
