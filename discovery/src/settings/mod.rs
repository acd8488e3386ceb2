//! What the user has asked for.
//!
//! The sources, from the weakest to the strongest: the system's file, its entry for this program, the user's file, its
//! entry for this program, and the environment.

mod choices;
pub mod environment;
pub mod file;
pub mod json;
mod places;
mod program;

pub use crate::source::Source;
pub use choices::{Choices, List, Rehearse, Single, Sort, Sourced};
pub use environment::Environment;
pub use places::Places;
pub use program::Program;

use crate::pattern::{Pattern, device::DevicePattern, device::is_exclusion};
use crate::{Skip, os, text};
use environment::{ALL_DEVICES, DEFAULT_PLATFORM, PLATFORM_SORT, REHEARSE, REHEARSE_TIMEOUT, SWITCHES};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// In `OCL_ICD_VISIBLE_DEVICES`, the items behind this one are a stronger source. `run` puts its option there.
pub const THEN: &str = "then";
/// Waking eight GPUs can take half a minute.
const DEFAULT_REHEARSE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub enum Problem {
    File(PathBuf, file::Problem),
    Variable(&'static str, String),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::File(path, problem) => write!(f, "{} {problem}", path.display()),
            Problem::Variable(name, problem) => write!(f, "{name} {problem}"),
        }
    }
}

impl Problem {
    /// False for a file in a folder that this user cannot enter, as in another user's home: it may not exist.
    pub fn is_certain(&self) -> bool {
        match self {
            Problem::File(path, file::Problem::Unusable(Skip::Unreadable(_))) => path.symlink_metadata().is_ok(),
            _ => true,
        }
    }
}

#[derive(Debug)]
pub struct MalformedPattern {
    pub place: Source,
    pub pattern: Pattern,
    pub flaw: &'static str,
}

impl fmt::Display for MalformedPattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} has the malformed pattern `{}`: {}", self.place, self.pattern, self.flaw)
    }
}

pub type Patterns = Sourced<Vec<Pattern>>;

#[derive(Debug)]
pub struct Settings {
    pub environment: Environment,
    pub places: Places,
    pub select: Option<Patterns>,
    /// From all sources, which add up, the weakest first. The same holds for the next four.
    pub disable: Vec<Patterns>,
    pub enable: Vec<Patterns>,
    pub disable_layers: Vec<Patterns>,
    pub enable_layers: Vec<Patterns>,
    pub visible_devices: Vec<Patterns>,
    pub sort: Option<Sourced<Sort>>,
    pub default_platform: Option<Sourced<usize>>,
    pub rehearse: Option<Sourced<Rehearse>>,
    pub rehearse_timeout: Option<Sourced<Duration>>,
    /// Every entry of `programs`, whether or not it is for this program.
    pub programs: Vec<Sourced<Pattern>>,
    pub problems: Vec<Problem>,
    pub malformed_patterns: Vec<MalformedPattern>,
}

/// The strengths of the sources. A file's entry for the program is one stronger than the file.
pub const SYSTEM_FILE: u8 = 0;
pub const USER_FILE: u8 = 2;
pub const ENVIRONMENT: u8 = 4;

impl Settings {
    pub fn read(environment: Environment) -> Self {
        let places = Places::new(&environment);
        Self::read_from(environment, places)
    }

    pub fn read_from(environment: Environment, places: Places) -> Self {
        let mut settings = Settings {
            environment,
            places,
            select: None,
            disable: Vec::new(),
            enable: Vec::new(),
            disable_layers: Vec::new(),
            enable_layers: Vec::new(),
            visible_devices: Vec::new(),
            sort: None,
            default_platform: None,
            rehearse: None,
            rehearse_timeout: None,
            programs: Vec::new(),
            problems: Vec::new(),
            malformed_patterns: Vec::new(),
        };
        settings.add_file(&settings.places.system.join(file::NAME), os::check_system_file, SYSTEM_FILE);
        if let Some(user) = &settings.places.user {
            settings.add_file(&user.join(file::NAME), os::check_user_file, USER_FILE);
        }
        settings.add_environment();
        settings
    }

    pub fn sorts_by_devices(&self) -> bool {
        match &self.sort {
            Some(sort) => sort.value == Sort::Devices,
            None => cfg!(unix),
        }
    }

    pub fn rehearses(&self) -> Rehearse {
        match &self.rehearse {
            _ if self.environment.is_privileged => Rehearse::Never,
            Some(rehearse) => rehearse.value,
            None => Rehearse::AfterFailure,
        }
    }

    /// How long one step of a rehearsal may take.
    pub fn time_to_start(&self) -> Duration {
        self.rehearse_timeout.as_ref().map_or(DEFAULT_REHEARSE_TIMEOUT, |timeout| timeout.value)
    }

    #[inline(never)]
    fn add_file(&mut self, path: &Path, check_trust: fn(&Path) -> Result<(), Skip>, strength: u8) {
        let content = match read_file(path, check_trust) {
            Ok(content) => content,
            Err(file::Problem::Unusable(skip)) if skip.is_absence() => return,
            Err(problem) => return self.problems.push(Problem::File(path.to_owned(), problem)),
        };
        log::debug!("read {}", path.display());
        for problem in content.problems {
            self.problems.push(Problem::File(path.to_owned(), problem));
        }
        let source = Source::File(path.to_owned());
        self.add(&content.choices, &|_| source.clone(), strength);
        if content.programs.is_empty() {
            return;
        }

        let program = Program::of_process(&self.environment);
        let mut has_matched = false;
        for (pattern, choices) in &content.programs {
            self.programs.push(Sourced { value: pattern.clone(), source: source.clone(), strength: strength + 1 });
            let entry = |_| Source::Entry(path.to_owned(), pattern.clone());
            if !has_matched && program.is_named(pattern) {
                has_matched = true;
                log::info!("this program takes its settings from {}", entry(""));
                self.add(choices, &entry, strength + 1);
            } else {
                self.note_flaws(choices, &entry);
            }
        }
    }

    #[inline(never)]
    fn add_environment(&mut self) {
        let mut choices = Choices::default();
        for list in List::ALL {
            let Some(text) = self.environment.text(list.variable()) else { continue };
            let patterns = Pattern::list(&text);
            // As from `$A,$B` with neither set. An empty list would lift a file's choice.
            if patterns.iter().all(|pattern| list == List::VisibleDevices && pattern.as_str() == THEN) {
                self.problems.push(Problem::Variable(list.variable(), "is ignored: it lists nothing".into()));
            } else if list == List::VisibleDevices {
                let parts = patterns.split(|pattern| pattern.as_str() == THEN).filter(|part| !part.is_empty());
                choices.lists.extend(parts.map(|part| (list, part.to_vec())));
            } else {
                choices.lists.push((list, patterns));
            }
        }
        for single in Single::ALL {
            let Some(text) = self.environment.text(single.variable()) else { continue };
            if choices.set(single, &text) {
                continue;
            }
            let mut problem = format!("is ignored: it takes {}", single.expected());
            if single == Single::DefaultPlatform {
                // Guessing would run the program on a platform that nobody asked for.
                choices.default_platform = Some(usize::MAX);
                problem = "is not a number, so no platform is the default".into();
            }
            self.problems.push(Problem::Variable(single.variable(), problem));
        }
        self.add(&choices, &Source::Variable, ENVIRONMENT);

        for name in SWITCHES {
            if self.environment.is_unclear(name) {
                self.problems.push(Problem::Variable(name, "is ignored: it takes 1 or 0".into()));
            }
        }
        if self.environment.is_on(ALL_DEVICES) {
            self.visible_devices.clear();
        }
        let mut patterns = self.visible_devices.iter().flat_map(|list| &list.value);
        match self.environment.local_rank() {
            Err(name) if patterns.any(|pattern| DevicePattern::parse(pattern.as_str()).uses_rank()) => {
                self.problems.push(Problem::Variable(name, "is not a number, so `rank` names no device".into()));
            }
            _ => {}
        }
    }

    /// Lays one source over the weaker ones. `source` takes the name of a setting's variable.
    fn add(&mut self, choices: &Choices, source: &dyn Fn(&'static str) -> Source, strength: u8) {
        self.note_flaws(choices, source);
        for (list, patterns) in &choices.lists {
            let patterns = Sourced { value: patterns.clone(), source: source(list.variable()), strength };
            match list {
                // An empty list lifts a weaker source's.
                List::Select => self.select = if patterns.value.is_empty() { None } else { Some(patterns) },
                List::VisibleDevices => self.add_devices(patterns),
                _ if patterns.value.is_empty() => {}
                List::Disable => self.disable.push(patterns),
                List::Enable => self.enable.push(patterns),
                List::DisableLayers => self.disable_layers.push(patterns),
                List::EnableLayers => self.enable_layers.push(patterns),
            }
        }
        if let Some(value) = choices.sort {
            self.sort = Some(Sourced { value, source: source(PLATFORM_SORT), strength });
        }
        if let Some(value) = choices.default_platform {
            self.default_platform = Some(Sourced { value, source: source(DEFAULT_PLATFORM), strength });
        }
        if let Some(value) = choices.rehearse {
            self.rehearse = Some(Sourced { value, source: source(REHEARSE), strength });
        }
        if let Some(value) = choices.rehearse_timeout {
            self.rehearse_timeout = Some(Sourced { value, source: source(REHEARSE_TIMEOUT), strength });
        }
    }

    /// A list that names what it wants, or is empty, takes the place of the weaker ones, but for their exclusions.
    fn add_devices(&mut self, list: Patterns) {
        let only_excludes = !list.value.is_empty() && list.value.iter().all(is_exclusion);
        if !only_excludes && !self.visible_devices.iter().any(|weaker| weaker.value.iter().any(is_exclusion)) {
            self.visible_devices.clear();
        }
        if !list.value.is_empty() || !self.visible_devices.is_empty() {
            self.visible_devices.push(list);
        }
    }

    fn note_flaws(&mut self, choices: &Choices, source: &dyn Fn(&'static str) -> Source) {
        for (list, patterns) in &choices.lists {
            for pattern in patterns {
                if let Some(flaw) = list.flaw(pattern) {
                    let place = source(list.variable());
                    self.malformed_patterns.push(MalformedPattern { place, pattern: pattern.clone(), flaw });
                }
            }
        }
    }
}

fn read_file(path: &Path, check_trust: fn(&Path) -> Result<(), Skip>) -> Result<file::Content, file::Problem> {
    let bytes = text::read_file(path)?;
    check_trust(path)?;
    file::parse(&bytes)
}
