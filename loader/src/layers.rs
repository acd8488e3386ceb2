//! The chain of layers between the entry points and the drivers.

use crate::arena::{self, Chain};
use crate::{gates, generated::routed, guards, platforms, teardown};
use cl_abi::{Dispatch, SLOT_COUNT, signature, slot};
use icd_scan::os::{Library, Opened};
use icd_scan::{Skip, discovery, discovery::Candidate, layer::Layer, settings::Settings};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

/// The table that a layer calls down into. It changes when a layer below stops, while calls may be passing.
type Target = [AtomicUsize; SLOT_COUNT];

struct Running {
    library: Library,
    deinit: Option<signature::clDeinitLayer>,
    /// The start of its own table, with zero where it lets a call pass.
    intercepts: &'static [usize],
    target: &'static Target,
    is_stopped: AtomicBool,
}

/// From the bottom up.
static RUNNING: Chain<Running> = Chain::new();
static TOP: AtomicPtr<Dispatch> = AtomicPtr::new((&raw const routed::TABLE).cast_mut());

/// Where a call enters the chain as it stands.
pub fn top() -> &'static Dispatch {
    // SAFETY: it points to a static, or into the arena, and neither ever changes.
    unsafe { &*TOP.load(Ordering::Acquire) }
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

#[inline(never)]
fn start(candidate: &mut Candidate, opened: &mut Opened, settings: &Settings) -> Result<(), Skip> {
    // SAFETY: running the layers that the administrator or the user has named is what a loader is for.
    let layer = unsafe { Layer::open(candidate, opened, settings) }?;
    let below = top().addresses();
    let target: &Target = arena::keep(below.map(|function| AtomicUsize::new(function as usize)));
    // SAFETY: the table is full, and stays in the arena.
    let outcome = unsafe { layer.start(target.as_ptr().cast()) };
    if layer.deinit.is_none() && !matches!(outcome, Err(Skip::LayerFailed(_))) {
        teardown::pin("a layer cannot be stopped");
    }
    let mut intercepts = outcome?;
    // Many layers begin with a copy of their target.
    for (function, _) in intercepts.iter_mut().zip(below).filter(|(own, below)| **own == **below as usize) {
        *function = 0;
    }
    let (library, deinit, intercepts) = (layer.library, layer.deinit, arena::keep_slice(&intercepts));
    RUNNING.push(Running { library, deinit, intercepts, target, is_stopped: AtomicBool::new(false) });
    relink();
    Ok(())
}

/// Joins the layers that have not stopped.
fn relink() {
    let mut table = routed::TABLE;
    for layer in RUNNING.iter().filter(|layer| !layer.is_stopped.load(Ordering::Relaxed)) {
        for (entry, &below) in layer.target.iter().zip(table.addresses()) {
            if entry.load(Ordering::Relaxed) != below as usize {
                entry.store(below as usize, Ordering::Release);
            }
        }
        // SAFETY: the layer gave each function for its slot.
        unsafe { table.overlay(layer.intercepts) };
    }
    TOP.store((&raw const *arena::keep(table)).cast_mut(), Ordering::Release);
}

/// Sends calls through the chain as it stands, and lets all that need nothing from it go the direct way.
pub fn publish() {
    let mut is_direct = [false; SLOT_COUNT];
    let intercepted = top().addresses().iter().zip(routed::TABLE.addresses()).map(|(top, bottom)| top != bottom);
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

/// # Safety
/// The loader is being unloaded, or the process is ending, when the system unmaps nothing.
pub unsafe fn close() {
    for layer in RUNNING.iter().filter(|layer| layer.is_stopped.load(Ordering::Relaxed)) {
        // SAFETY: the caller's promise.
        unsafe { layer.library.close() };
    }
}
