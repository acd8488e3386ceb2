//! The layers between the entry points and the drivers: starting them, and stopping them.

mod chain;
mod debug_layer;
mod relays;

pub use chain::{publish, top_function};

use crate::watch::{Step, Watch};
use crate::{arena::Chain, notes, pinning::pin, plugins::Plugins};
use cl_abi::signature;
use discovery::{Candidate, Search, Skip, layer::Layer, settings::Settings};
use discovery::{Opened, os::Library};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

struct Stoppable {
    library: Library,
    deinit: signature::clDeinitLayer,
    link: &'static chain::Link,
    /// It came when the relays were used up.
    is_beyond_relays: bool,
    /// A layer above it that cannot stop may have copied its functions.
    must_stay: AtomicBool,
}

/// From the bottom up.
static STOPPABLE: Chain<Stoppable> = Chain::new();

#[inline(never)]
pub fn load(settings: &Settings, plugins: &mut Plugins, watch: &Watch) {
    let mut builder = None;
    let mut opened = Opened::default();
    for (number, candidate) in plugins.layers() {
        if candidate.skip.is_none() {
            watch.enter(Step { plugin: number, library: &candidate.library, is_layer: true });
        }
        match start(candidate, &mut opened, builder.get_or_insert_with(chain::Builder::new), settings) {
            Ok(()) => log::info!("started: the layer {candidate}"),
            Err(skip) => {
                skip.log(&format_args!("the layer {candidate}"));
                notes::skipped(&format_args!("the layer {candidate}"), &skip);
            }
        }
    }
}

pub fn discover(settings: &Settings) -> Search {
    let mut search = discovery::layers(settings);
    search.candidates.extend(debug_layer::if_asked_for(settings));
    search
}

fn start(
    candidate: &mut Candidate,
    opened: &mut Opened,
    builder: &mut chain::Builder,
    settings: &Settings,
) -> Result<(), Skip> {
    // SAFETY: running the layers that the administrator or the user has named is what a loader is for.
    let layer = unsafe { Layer::open(candidate, opened, settings) }?;
    let can_stop = layer.deinit.is_some();
    let lacks_relays = !can_stop && !builder.hide_stoppable_layers();
    let target = builder.next_target();
    // SAFETY: the target is full, and stays in static memory.
    let outcome = unsafe { layer.start(target.as_ptr()) };
    if !can_stop && !matches!(outcome, Err(Skip::LayerFailed(_))) {
        pin("a layer cannot be stopped");
        if lacks_relays {
            for below in STOPPABLE.iter().filter(|below| below.is_beyond_relays) {
                below.must_stay.store(true, Relaxed);
            }
        }
    }
    // SAFETY: the layer gave each function for its slot.
    let link = unsafe { builder.add(target, &outcome?, can_stop) };
    if let Some(deinit) = layer.deinit {
        let (is_beyond_relays, must_stay) = (relays::are_used_up(), AtomicBool::new(false));
        STOPPABLE.push(Stoppable { library: layer.library, deinit, link, is_beyond_relays, must_stay });
        if layer.library.links_us() {
            pin("a layer links it");
        }
    }
    Ok(())
}

/// Stops the layers that allow it, top first. Calls are routed past each one before it is told.
pub fn stop() {
    let layers: Vec<_> = STOPPABLE.iter().filter(|layer| !layer.must_stay.load(Relaxed)).collect();
    for layer in layers.into_iter().rev() {
        layer.link.bypass();
        // SAFETY: the layer has started, and this runs once.
        unsafe { (layer.deinit)() };
    }
}

/// # Safety
/// They have been stopped. The loader is being unloaded, or it is the process's exit and none of them depends on it.
pub unsafe fn close() {
    for layer in STOPPABLE.iter() {
        // SAFETY: the caller's promise.
        unsafe { layer.library.close() };
    }
}
