//! The chain of layers between the entry points and the drivers.

use crate::arena::{self, Chain};
use crate::{gates, generated::routed, generated::shortcuts, guards, platforms, relays, teardown};
use cl_abi::{Dispatch, SLOT_COUNT, signature, slot};
use icd_scan::handshake::CodeMap;
use icd_scan::os::{Library, Opened};
use icd_scan::{Skip, discovery, discovery::Candidate, layer::Layer, settings::Settings};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};

/// The table that a layer calls down into. It changes when a layer below stops, while calls may be passing.
pub type Target = [AtomicUsize; SLOT_COUNT];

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
    let outlives_one_below = layer.deinit.is_none() && RUNNING.iter().any(|below| below.deinit.is_some());
    let relayed = outlives_one_below.then(relays::take).flatten();
    let target = relayed.map_or_else(|| arena::keep([const { AtomicUsize::new(0) }; SLOT_COUNT]), |(target, _)| target);
    let below = join();
    aim(target, &below);
    let offered = relayed.map_or(&below, |(_, relays)| relays).addresses();
    // SAFETY: the relays and the target are both full, and stay in static memory.
    let outcome =
        unsafe { layer.start(if relayed.is_some() { offered.as_ptr().cast() } else { target.as_ptr().cast() }) };
    if layer.deinit.is_none() && !matches!(outcome, Err(Skip::LayerFailed(_))) {
        teardown::pin("a layer cannot be stopped");
    }
    let mut intercepts = outcome?;
    if layer.deinit.is_some() && CodeMap::new(layer.library).depends_on_us() {
        teardown::pin("a layer links it");
    }
    // Many layers begin with a copy of their target.
    for (function, _) in intercepts.iter_mut().zip(offered).filter(|(own, offered)| **own == **offered as usize) {
        *function = 0;
    }
    let (library, deinit, intercepts) = (layer.library, layer.deinit, arena::keep_slice(&intercepts));
    RUNNING.push(Running { library, deinit, intercepts, target, is_stopped: AtomicBool::new(false) });
    relink();
    Ok(())
}

fn relink() {
    TOP.store((&raw const *arena::keep(join())).cast_mut(), Ordering::Release);
}

/// Joins the layers that have not stopped, and returns the table above them.
fn join() -> Dispatch {
    let mut table = routed::TABLE;
    let shortcut =
        |slot| shortcuts::function(slot).filter(|_| needs_no_care(slot)).map_or(0, |address| address as usize);
    // SAFETY: each is the function of its slot.
    unsafe { table.overlay(&(0..SLOT_COUNT).map(shortcut).collect::<Vec<_>>()) };
    for layer in active() {
        aim(layer.target, &table);
        // SAFETY: the layer gave each function for its slot.
        unsafe { table.overlay(layer.intercepts) };
    }
    table
}

fn aim(target: &Target, below: &Dispatch) {
    // Layers read their target with plain loads, so nothing is stored without need.
    for (entry, &function) in target.iter().zip(below.addresses()) {
        if entry.load(Ordering::Relaxed) != function as usize {
            entry.store(function as usize, Ordering::Release);
        }
    }
}

/// Sends calls through the chain as it stands, and lets all that need nothing from it go the direct way.
pub fn publish() {
    let is_intercepted = |slot| active().any(|layer| layer.intercepts.get(slot).is_some_and(|own: &usize| *own != 0));
    gates::route(top(), &std::array::from_fn(|slot| needs_no_care(slot) && !is_intercepted(slot)));
}

fn active() -> impl Iterator<Item = &'static Running> {
    RUNNING.iter().filter(|layer| !layer.is_stopped.load(Ordering::Relaxed))
}

/// Whether, layers aside, a call can go straight to its handle's driver.
fn needs_no_care(slot: usize) -> bool {
    let loader_answers = slot == slot::clGetExtensionFunctionAddressForPlatform.index()
        || (slot == slot::clGetDeviceIDs.index() && platforms::hides_devices());
    !loader_answers && !guards::is_guarded(slot)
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
/// The loader is being unloaded, or it is the process's exit and none of them depends on the loader.
pub unsafe fn close() {
    for layer in RUNNING.iter().filter(|layer| layer.is_stopped.load(Ordering::Relaxed)) {
        // SAFETY: the caller's promise.
        unsafe { layer.library.close() };
    }
}
