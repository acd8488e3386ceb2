//! Loads the drivers, and closes those that allow it.

use crate::arena::{self, Chain};
use crate::{guards, platforms, teardown};
use icd_scan::handshake::{Dispatching, Handshake};
use icd_scan::os::{Library, Module};
use icd_scan::{discovery, settings::Settings};

static UNLOADABLE: Chain<Library> = Chain::new();

pub fn load(settings: &Settings) {
    let mut handshake = Handshake::new(settings, arena::keep);
    for mut candidate in discovery::drivers(settings, &|| Module::ours()?.path()).candidates {
        // SAFETY: running the drivers that the administrator or the user has named is what a loader is for.
        let Ok(mut driver) = (unsafe { handshake.open(&mut candidate) }) else { continue };
        let is_unloadable = driver.is_unloadable() && teardown::closes_libraries(settings);
        if is_unloadable {
            UNLOADABLE.push(driver.code.library);
            if driver.code.depends_on_us() {
                teardown::pin("a driver links it");
            }
        }
        for accepted in &driver.platforms {
            match &accepted.dispatch {
                Dispatching::Icd1(survey) => guards::add(survey),
                Dispatching::Icd2 { is_shared: true } => teardown::pin("another loader calls through our table"),
                Dispatching::Icd2 { .. } if !is_unloadable => teardown::pin("an ICD 2 driver cannot be unloaded"),
                Dispatching::Icd2 { .. } => {}
            }
            platforms::add(accepted, driver.extension_address, candidate.rank);
        }
    }
}

/// Their dispatch data is left as it is: another loader may have set it since.
///
/// # Safety
/// The loader is being unloaded, or it is the process's exit and none of them depends on the loader.
pub unsafe fn close() {
    for library in UNLOADABLE.iter() {
        // SAFETY: the caller's promise.
        unsafe { library.close() };
    }
}
