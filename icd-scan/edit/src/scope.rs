//! What an edit is about: whose configuration, drivers or layers, and which program.

use anyhow::{Result, bail};
use discovery::Candidate;
use discovery::pattern::Pattern;
use discovery::settings::{self, List, Patterns, Settings, environment, file};
use probe::Context;
use probe::child::Variables;
use probe::installed;
use std::path::{Path, PathBuf};
use terminal::WrongUse;

/// The default is the user's drivers, for all programs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub is_system: bool,
    pub is_layer: bool,
    /// A pattern for the executable's file name, or its path. Only `disable` and `enable` take one.
    pub program: Option<String>,
}

impl Scope {
    pub fn noun(&self) -> &'static str {
        if self.is_layer { "layer" } else { "driver" }
    }

    /// The `OpenCL` folder.
    pub fn folder<'a>(&self, settings: &'a Settings) -> Result<&'a Path> {
        match &settings.places.user {
            _ if self.is_system => Ok(&settings.places.system),
            Some(user) => Ok(user),
            None if settings.environment.is_privileged => {
                bail!("a privileged process ignores the user's configuration; use --system")
            }
            None => bail!("there is no home folder to keep your configuration in; set one, or use --system"),
        }
    }

    pub fn settings_file(&self, settings: &Settings) -> Result<PathBuf> {
        Ok(self.folder(settings)?.join(file::NAME))
    }

    /// Whether the folder is another user's, as under a `sudo` that keeps `HOME`. This process does not trust it then.
    #[cfg(unix)]
    pub fn is_of_another_user(&self, settings: &Settings) -> bool {
        use discovery::{Skip, os::Owners};
        use std::os::unix::fs::MetadataExt;
        let Some(user) = settings.places.user.as_ref().filter(|_| !self.is_system) else { return false };
        let is_distrusted = matches!(Owners::with_owner_of(None).check(user), Err(Skip::Untrusted { .. }));
        // SAFETY: no preconditions.
        is_distrusted && user.metadata().is_ok_and(|folder| folder.uid() != unsafe { libc::geteuid() })
    }

    #[cfg(windows)]
    pub fn is_of_another_user(&self, _: &Settings) -> bool {
        false
    }

    /// The lists that disable and enable, in that order.
    pub fn lists(&self) -> (List, List) {
        if self.is_layer { (List::DisableLayers, List::EnableLayers) } else { (List::Disable, List::Enable) }
    }

    /// What all sources say in those two lists.
    pub fn switches<'a>(&self, settings: &'a Settings) -> (&'a [Patterns], &'a [Patterns]) {
        if self.is_layer {
            (&settings.disable_layers, &settings.enable_layers)
        } else {
            (&settings.disable, &settings.enable)
        }
    }

    /// That of the settings which an edit changes.
    pub fn strength(&self) -> u8 {
        let of_file = if self.is_system { settings::SYSTEM_FILE } else { settings::USER_FILE };
        of_file + u8::from(self.program.is_some())
    }

    /// The key of the program's entry. A path is made absolute, so that it means the same from every folder.
    pub fn program_key(&self) -> Option<String> {
        let program = self.program.as_ref()?.trim_ascii();
        if !Pattern::new(program).is_path() || program.starts_with('*') || program.ends_with(['/', '\\']) {
            return Some(program.to_owned());
        }
        let path = std::path::absolute(program).unwrap_or(program.into());
        let has_parents = path.components().any(|it| it == std::path::Component::ParentDir);
        let path = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if has_parents => installed::canonical(folder).join(name),
            _ => path,
        };
        Some(path.to_string_lossy().into_owned())
    }

    /// An entry matches the program by any of these: its key, its file, and the file which that links to.
    pub fn program_paths(&self) -> Vec<PathBuf> {
        let Some(key) = self.program_key().map(PathBuf::from) else { return Vec::new() };
        let file = installed::find_program(&key);
        let real_file = file.as_deref().map(installed::canonical);
        [Some(key), file, real_file].into_iter().flatten().collect()
    }

    /// Reads the settings again, as the program gets them.
    pub fn reread(&self, context: &Context) -> Context {
        let mut changes = Variables::default();
        if self.program.is_some() {
            changes.set(environment::PROGRAM, std::env::join_paths(self.program_paths()).unwrap_or_default());
        }
        context.with_changes(&changes)
    }

    /// What programs in this shell find.
    pub fn found(&self, context: &Context) -> Vec<Candidate> {
        if self.is_layer { discovery::layers(&context.settings).candidates } else { context.drivers().candidates }
    }

    /// What is registered, whatever this shell's variables narrow it to.
    pub fn registered(&self, context: &Context) -> Vec<Candidate> {
        self.found(&context.without_steering())
    }

    /// Both of those. Most are in it twice.
    pub fn known(&self, context: &Context) -> Vec<Candidate> {
        let mut known = self.found(&self.reread(context));
        known.extend(self.registered(context));
        known
    }

    /// The options that say the same on a command line, each behind a space.
    pub fn options(&self) -> String {
        let mut options = String::new();
        if self.is_system {
            options += " --system";
        }
        if self.is_layer {
            options += " --layer";
        }
        if let Some(program) = &self.program {
            options += &format!(" --program {}", terminal::quoted(program));
        }
        options
    }
}

pub fn single_pattern(name: &str) -> Result<Pattern> {
    let [pattern] = Pattern::list(name).try_into().map_err(|_| WrongUse(format!("`{name}` is not one name")))?;
    Ok(pattern)
}
