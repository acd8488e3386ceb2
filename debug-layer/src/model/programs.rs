//! What programs were made from, and how they were built.

use super::Signature;
use super::source::{self, Parameter};
use crate::below::Handle;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub enum Code {
    Source(Vec<u8>),
    /// It is kept only for capture, as are binaries.
    Il(Vec<u8>),
    /// Each with its device's address.
    Binaries(Vec<(usize, Vec<u8>)>),
    Linked(Vec<Arc<Build>>),
    /// Built-in kernels, or code that no tool needs.
    Other,
}

pub struct Program {
    pub code: Arc<Code>,
    /// Specialization constants, by their ids.
    pub constants: BTreeMap<u32, Vec<u8>>,
    pub context: Option<Handle>,
    pub builds: u32,
    /// The latest.
    pub build: Option<Arc<Build>>,
    /// Those of the latest build's kernels that the program has made, by their names.
    pub signatures: BTreeMap<String, Arc<Signature>>,
}

impl Program {
    pub fn new(code: Code, context: Option<Handle>) -> Self {
        Program {
            code: Arc::new(code),
            constants: BTreeMap::new(),
            context,
            builds: 0,
            build: None,
            signatures: BTreeMap::new(),
        }
    }
}

/// One build, compile or link. It outlives its program for as long as a kernel or a command needs it.
#[derive(Clone)]
pub struct Build {
    /// Such as `program#3`, or `program#3.2` for its second build.
    pub name: String,
    pub code: Arc<Code>,
    pub options: String,
    pub constants: BTreeMap<u32, Vec<u8>>,
    /// Those of `clCompileProgram`, with their names.
    pub headers: Vec<(String, Arc<Code>)>,
    /// The current directory at the time. It is kept only for capture.
    pub directory: PathBuf,
    /// It is alive as long as any object of it is.
    pub context: Option<Handle>,
    /// The first that the program named, if it named any.
    pub device: Option<Handle>,
    pub kernels_in_source: OnceLock<BTreeMap<String, Vec<Parameter>>>,
    /// What capture has made of it.
    pub inputs: OnceLock<captures::BuildInputs>,
}

impl Build {
    /// What the source's text shows of a kernel's parameters.
    pub fn parameters(&self, kernel: &str) -> Option<&[Parameter]> {
        match &*self.code {
            Code::Source(text) => {
                if self.kernels_in_source.get().is_none() {
                    // No thread waits for another's parse, which a fork could leave unfinished.
                    _ = self.kernels_in_source.set(source::kernels(text));
                }
                self.kernels_in_source.get()?.get(kernel).map(Vec::as_slice)
            }
            Code::Linked(parts) => parts.iter().find_map(|part| part.parameters(kernel)),
            _ => None,
        }
    }
}
