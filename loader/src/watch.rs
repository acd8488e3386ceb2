//! Tells whoever may outlive this process which driver or layer the loader is about to enter.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// Its number among the [`Plugins`](crate::plugins::Plugins).
    pub plugin: usize,
    pub library: &'a Path,
    pub is_layer: bool,
}

/// A mark on disk, or the parent of a rehearsal.
pub trait StepRecorder {
    fn note(&self, step: Step);
}

pub struct Watch(pub Option<Box<dyn StepRecorder>>);

const NONE: usize = usize::MAX;
static LAST_ENTERED: AtomicUsize = AtomicUsize::new(NONE);

impl Watch {
    pub fn enter(&self, step: Step) {
        LAST_ENTERED.store(step.plugin, Ordering::Relaxed);
        if let Some(recorder) = &self.0 {
            recorder.note(step);
        }
    }
}

/// In a child that was forked during start-up, this is the plugin that was left half started.
pub fn take_last_entered() -> Option<usize> {
    Some(LAST_ENTERED.swap(NONE, Ordering::Relaxed)).filter(|&plugin| plugin != NONE)
}
