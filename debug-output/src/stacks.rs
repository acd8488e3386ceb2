//! The stacks of one process. Symbols are looked up only for those that are shown.

#[cfg(any(target_os = "linux", target_os = "android"))]
pub use crate::symbols::{ModuleId, Symbols};
use records::{Frame, RawFrame, StackId};
use std::collections::BTreeMap;

/// Elsewhere the layer resolves its own frames.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
#[derive(Default)]
pub struct Symbols {}

enum KeptFrame {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    InFile {
        module: usize,
        offset: u64,
    },
    Resolved(Box<Frame>),
}

#[derive(Default)]
pub struct Stacks {
    stacks: BTreeMap<StackId, Vec<KeptFrame>>,
    #[cfg(any(target_os = "linux", target_os = "android"))]
    modules: Vec<(Vec<u8>, ModuleId)>,
}

#[cfg_attr(not(any(target_os = "linux", target_os = "android")), expect(unused_variables))]
impl Stacks {
    pub fn add(&mut self, id: StackId, frames: Vec<RawFrame>, symbols: &mut Symbols) {
        let mut kept = Vec::new();
        for frame in frames {
            match frame {
                RawFrame::Resolved(frame) => kept.push(KeptFrame::Resolved(Box::new(frame))),
                RawFrame::InFile { module, offset } => {
                    #[cfg(any(target_os = "linux", target_os = "android"))]
                    kept.push(KeptFrame::InFile { module: self.module(module, symbols), offset });
                }
            }
        }
        self.stacks.insert(id, kept);
    }

    #[cfg(any(target_os = "linux", target_os = "android"))]
    fn module(&mut self, path: Vec<u8>, symbols: &mut Symbols) -> usize {
        self.modules.iter().position(|(known, _)| *known == path).unwrap_or_else(|| {
            let id = symbols.open(discovery::os::path_from_bytes(&path));
            self.modules.push((path, id));
            self.modules.len() - 1
        })
    }

    /// From the call up to `main`, or up to the start of its thread.
    pub fn frames(&self, id: StackId, symbols: &mut Symbols) -> Vec<Frame> {
        let mut frames = Vec::new();
        for frame in self.stacks.get(&id).into_iter().flatten() {
            match frame {
                KeptFrame::Resolved(frame) => frames.push(Frame::clone(frame)),
                #[cfg(any(target_os = "linux", target_os = "android"))]
                KeptFrame::InFile { module, offset } => {
                    let Some((_, module)) = self.modules.get(*module) else { continue };
                    if symbols.function(module, *offset).is_some_and(|name| is_in_libcs_start_up(&name)) {
                        break;
                    }
                    frames.extend(symbols.frames(module, *offset));
                }
            }
            if frames.last().is_some_and(|frame| native_name(frame) == "main") {
                break;
            }
        }
        trim(&mut frames);
        frames
    }
}

/// Inlined functions, and those that the layer has named, show only in the frames.
fn trim(frames: &mut Vec<Frame>) {
    if let Some(main) = frames.iter().position(|frame| native_name(frame) == "main") {
        frames.truncate(main + 1);
    }
    if let Some(start_up) = frames.iter().position(|frame| is_start_up(native_name(frame))) {
        frames.truncate(start_up);
    }
}

/// Empty for a script's frame.
fn native_name(frame: &Frame) -> &str {
    frame.module.as_ref().and(frame.function.as_deref()).unwrap_or_default()
}

fn is_start_up(name: &str) -> bool {
    is_in_libcs_start_up(name) || name.contains("__rust_begin_short_backtrace")
}

fn is_in_libcs_start_up(name: &str) -> bool {
    name.starts_with("__libc_start") || name == "start_thread"
}
