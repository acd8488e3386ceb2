//! What the first call sets off.

use crate::{drivers, layers, logging, once::ReentrantOnce, platforms, teardown};
use cl_abi::Slot;
use icd_scan::settings::{Environment, Settings};

static START: ReentrantOnce = ReentrantOnce::new();

/// Starts the loader, or waits for the thread that is starting it. A driver or layer that calls back from within
/// start-up goes on at once, with what is known so far.
#[inline(always)]
pub fn after_startup<F: Copy>(slot: Slot<F>) -> F {
    ensure();
    layers::top().function(slot)
}

#[inline(never)]
fn ensure() {
    // A starting layer may have asked for the order on another thread, and be waiting for that one.
    if !platforms::SORT.is_running_on_this_thread() {
        START.run(start);
    }
}

fn start() {
    let environment = Environment::of_process();
    logging::start(&environment);
    let settings = Settings::read(environment);
    drivers::load(&settings);
    platforms::complete(&settings);
    layers::load(&settings);
    teardown::prepare(&settings);
    layers::publish();
}
