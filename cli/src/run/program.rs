//! The program that `run` starts, and what it is given.

use crate::{installed, wrong_use::WrongUse};
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::{env, path::Path, path::PathBuf};

/// What the program gets beside the caller's environment. Of two values for one name, the later counts.
pub type Variables = Vec<(&'static str, OsString)>;

pub struct Program {
    /// As the system will find it, which may be a link.
    pub file: PathBuf,
    pub real_file: PathBuf,
}

impl Program {
    /// If there is no such program, starting it will say so.
    pub fn find(name: &OsStr) -> Self {
        let file = installed::find_program(Path::new(name)).unwrap_or_else(|| name.into());
        let file = std::path::absolute(&file).unwrap_or(file);
        Program { real_file: installed::canonical(&file), file }
    }

    /// Both of its file names, as `OCL_ICD_PROGRAM` takes them.
    pub fn names(&self) -> OsString {
        env::join_paths([&self.file, &self.real_file].map(|file| file.file_name().unwrap_or_default()))
            .unwrap_or_default()
    }
}

pub fn join_paths(paths: &[PathBuf]) -> Result<OsString> {
    Ok(env::join_paths(paths).map_err(|error| WrongUse(format!("cannot list {paths:?} in a variable: {error}")))?)
}
