//! How a program was made. Each `file` is a name in the capture's `code` folder.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub struct Program {
    #[serde(flatten)]
    pub code: Code,
    /// Those of its build, compile or link.
    pub options: String,
    /// The current folder at that time.
    pub folder: String,
}

#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Code {
    Source {
        file: String,
        /// The file of each header, by its path, or by its name if it was given to `clCompileProgram`.
        headers: BTreeMap<String, String>,
    },
    Il {
        file: String,
        /// Each specialisation constant's id and value.
        constants: Vec<(u32, Vec<u8>)>,
    },
    Binary {
        file: String,
    },
    Linked {
        inputs: Vec<Program>,
    },
}

impl Program {
    /// The programs that were linked into it, at any depth, or else itself.
    pub fn units(&self) -> Vec<&Program> {
        match &self.code {
            Code::Linked { inputs } => inputs.iter().flat_map(Program::units).collect(),
            _ => vec![self],
        }
    }

    pub fn files(&self) -> Vec<&String> {
        match &self.code {
            Code::Source { file, headers } => headers.values().chain([file]).collect(),
            Code::Il { file, .. } | Code::Binary { file } => vec![file],
            Code::Linked { inputs } => inputs.iter().flat_map(Program::files).collect(),
        }
    }

    /// The same for programs of the same code and options, wherever they were built.
    pub fn identity(&self) -> u64 {
        let mut identity = crate::hash(&(self.files(), &self.options));
        for unit in self.units() {
            let constants = if let Code::Il { constants, .. } = &unit.code { constants.as_slice() } else { &[] };
            identity = crate::hash(&(identity, &unit.options, constants));
        }
        identity
    }
}

/// What the layer keeps with a build.
#[derive(Clone)]
pub struct BuildInputs {
    /// Or why its code could not be kept.
    pub program: Result<Program, crate::LeftOut>,
    pub identity: u64,
}

impl BuildInputs {
    pub fn new(program: Result<Program, crate::LeftOut>) -> Self {
        BuildInputs { identity: program.as_ref().map_or(0, Program::identity), program }
    }
}
