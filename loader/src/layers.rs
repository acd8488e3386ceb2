//! The chain of layers between the entry points and the drivers.

use crate::arena::{self, Chain};
use crate::{gates, generated::routed, guards, platforms, table::Table, teardown};
use cl_abi::{SLOT_COUNT, signature, slot};
use icd_scan::os::{Library, Opened};
use icd_scan::{Skip, discovery, discovery::Candidate, layer::Layer, settings::Settings};
use std::sync::atomic::{AtomicBool, Ordering};

struct Running {
    library: Library,
    deinit: Option<signature::clDeinitLayer>,
    /// The start of its own table, with zero where it lets a call pass.
    intercepts: &'static [usize],
    /// What it calls down into.
    below: &'static Table,
    /// It and everything below it.
    table: Table,
    is_stopped: AtomicBool,
}

static BOTTOM: Table = Table::new(routed::TABLE);
/// From the bottom up.
static RUNNING: Chain<Running> = Chain::new();

pub fn top() -> &'static Table {
    RUNNING.iter().last().map_or(&BOTTOM, |layer| &layer.table)
}

pub fn load(settings: &Settings) {
    let mut opened = Opened::default();
    for mut candidate in discovery::layers(settings).candidates {
        match start(&mut candidate, &mut opened, settings) {
            Ok(()) => log::info!("started: the layer {candidate}"),
            Err(skip) => skip.log(&format_args!("the layer {candidate}")),
        }
    }
}

fn start(candidate: &mut Candidate, opened: &mut Opened, settings: &Settings) -> Result<(), Skip> {
    // SAFETY: running the layers that the administrator or the user has named is what a loader is for.
    let layer = unsafe { Layer::open(candidate, opened, settings) }?;
    let below = top();
    // A copy, so that a layer that writes to its target cannot change what lies below.
    let target = arena::keep(Table::new(routed::TABLE));
    target.copy_from(below);
    // SAFETY: the table is full, and stays in the arena.
    let outcome = unsafe { layer.start((&raw const *target).cast()) };
    if layer.deinit.is_none() && !matches!(outcome, Err(Skip::LayerFailed(_))) {
        teardown::pin("a layer cannot be stopped");
    }
    let mut intercepts = outcome?;
    // Many layers begin with a copy of their target.
    for (function, _) in intercepts.iter_mut().zip(below.addresses()).filter(|(own, below)| **own == *below) {
        *function = 0;
    }
    let table = Table::new(routed::TABLE);
    // SAFETY: the layer gave each function for its slot.
    unsafe { table.overlay(below, &intercepts) };
    let (library, deinit, intercepts) = (layer.library, layer.deinit, arena::keep_slice(&intercepts));
    RUNNING.push(Running { library, deinit, intercepts, below: target, table, is_stopped: AtomicBool::new(false) });
    Ok(())
}

/// Sends calls through the chain as it stands, and lets all that need nothing from it go the direct way.
pub fn publish() {
    let mut is_direct = [false; SLOT_COUNT];
    let intercepted = top().addresses().zip(BOTTOM.addresses()).map(|(top, bottom)| top != bottom);
    for (index, (is_direct, is_intercepted)) in is_direct.iter_mut().zip(intercepted).enumerate() {
        let loader_answers = index == slot::clGetExtensionFunctionAddressForPlatform.index()
            || (index == slot::clGetDeviceIDs.index() && platforms::hides_devices());
        *is_direct = !is_intercepted && !loader_answers && !guards::is_guarded(index);
    }
    gates::route(top(), &is_direct);
}

/// Stops the layers that allow it, top first. Calls are routed past each one before it is told.
pub fn stop() {
    for layer in RUNNING.iter().collect::<Vec<_>>().into_iter().rev() {
        let Some(deinit) = layer.deinit else { continue };
        layer.is_stopped.store(true, Ordering::Relaxed);
        relink();
        publish();
        // SAFETY: the layer has started, and this runs once.
        unsafe { deinit() };
    }
}

fn relink() {
    let mut below = &BOTTOM;
    for layer in RUNNING.iter() {
        let intercepts = if layer.is_stopped.load(Ordering::Relaxed) { &[] } else { layer.intercepts };
        layer.below.copy_from(below);
        // SAFETY: the layer gave each function for its slot.
        unsafe { layer.table.overlay(below, intercepts) };
        below = &layer.table;
    }
}

/// # Safety
/// The loader is being unloaded, or the process is ending, when the system unmaps nothing.
pub unsafe fn close() {
    for layer in RUNNING.iter().filter(|layer| layer.is_stopped.load(Ordering::Relaxed)) {
        // SAFETY: the caller's promise.
        unsafe { layer.library.close() };
    }
}
