//! What the user has asked for: the environment beats the user's file, which beats the system's.

pub mod environment;
pub mod file;
mod places;

pub use environment::Environment;
pub use places::Places;

use crate::{Skip, os, pattern::Pattern, text};
use std::{fmt, path::Path, path::PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Variable(&'static str),
    File(PathBuf),
    /// A place that Windows keeps, described for people.
    System(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sourced<T> {
    pub value: T,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Devices,
    None,
}

/// What one source says.
#[derive(Debug, Default, PartialEq)]
pub struct Choices {
    pub select: Option<Vec<Pattern>>,
    pub disable: Option<Vec<Pattern>>,
    pub visible_devices: Option<Vec<Pattern>>,
    pub sort: Option<Sort>,
    pub default_platform: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{} {}", .0.display(), .1)]
    File(PathBuf, file::Problem),
    #[error("{0} {1}")]
    Variable(&'static str, &'static str),
}

#[derive(Debug)]
pub struct Settings {
    pub environment: Environment,
    pub places: Places,
    pub select: Option<Sourced<Vec<Pattern>>>,
    /// From all sources, which add up.
    pub disable: Vec<Sourced<Vec<Pattern>>>,
    pub visible_devices: Option<Sourced<Vec<Pattern>>>,
    pub sort: Option<Sourced<Sort>>,
    pub default_platform: Option<Sourced<usize>>,
    pub problems: Vec<Problem>,
}

impl Settings {
    pub fn read(environment: Environment) -> Self {
        let places = Places::new(&environment);
        Self::read_from(environment, places)
    }

    pub fn read_from(environment: Environment, places: Places) -> Self {
        let (system, user) = (places.system.join(file::NAME), places.user.as_ref().map(|user| user.join(file::NAME)));
        let (select, visible_devices, sort, default_platform) = (None, None, None, None);
        let (disable, problems) = (Vec::new(), Vec::new());
        let mut settings =
            Settings { environment, places, select, disable, visible_devices, sort, default_platform, problems };
        settings.add_file(system, os::check_system_file);
        if let Some(user) = user {
            settings.add_file(user, os::check_user_file);
        }
        settings.add_environment();
        for problem in &settings.problems {
            log::warn!("{problem}");
        }
        for name in &settings.environment.ignored {
            log::warn!("{name} is ignored, because this process is privileged");
        }
        settings
    }

    pub fn sorts_by_devices(&self) -> bool {
        self.sort.as_ref().map_or(cfg!(unix), |sort| sort.value == Sort::Devices)
    }

    fn add_file(&mut self, path: PathBuf, check_trust: fn(&Path) -> Result<(), Skip>) {
        let bytes = text::read_file(&path).and_then(|bytes| check_trust(&path).map(|()| bytes));
        if bytes.as_ref().is_err_and(Skip::is_absence) {
            return;
        }
        match bytes.map_err(file::Problem::from).and_then(|bytes| file::parse(&bytes)) {
            Ok(content) => {
                log::debug!("read {}", path.display());
                let unknown = content.unknown_keys.into_iter().map(file::Problem::UnknownKey);
                self.problems.extend(unknown.map(|problem| Problem::File(path.clone(), problem)));
                self.add(content.choices, &|_| Source::File(path.clone()));
            }
            Err(problem) => self.problems.push(Problem::File(path, problem)),
        }
    }

    fn add_environment(&mut self) {
        use environment::*;
        let patterns = |name| self.environment.text(name).map(|list| Pattern::list(&list));
        let (select, disable, visible_devices) = (patterns(SELECT), patterns(DISABLE), patterns(VISIBLE_DEVICES));
        let sort = self.environment.text(PLATFORM_SORT).and_then(|word| {
            Sort::parse(&word).or_else(|| {
                self.problems.push(Problem::Variable(PLATFORM_SORT, "is ignored: it is neither `devices` nor `none`"));
                None
            })
        });
        // Guessing would run the program on a platform that nobody asked for.
        let default_platform = self.environment.text(DEFAULT_PLATFORM).map(|number| {
            number.trim_ascii().parse().unwrap_or_else(|_| {
                self.problems
                    .push(Problem::Variable(DEFAULT_PLATFORM, "is not a number, so no platform is the default"));
                usize::MAX
            })
        });
        self.add(Choices { select, disable, visible_devices, sort, default_platform }, &Source::Variable);
    }

    /// Lays one source over the earlier ones. An empty list lifts their restriction.
    fn add(&mut self, choices: Choices, source: &dyn Fn(&'static str) -> Source) {
        use environment::*;
        let restriction =
            |value: Vec<Pattern>, name| (!value.is_empty()).then(|| Sourced { value, source: source(name) });
        if let Some(patterns) = choices.select {
            self.select = restriction(patterns, SELECT);
        }
        self.disable.extend(choices.disable.and_then(|patterns| restriction(patterns, DISABLE)));
        if let Some(patterns) = choices.visible_devices {
            self.visible_devices = restriction(patterns, VISIBLE_DEVICES);
        }
        if let Some(value) = choices.sort {
            self.sort = Some(Sourced { value, source: source(PLATFORM_SORT) });
        }
        if let Some(value) = choices.default_platform {
            self.default_platform = Some(Sourced { value, source: source(DEFAULT_PLATFORM) });
        }
    }
}

impl Sort {
    fn parse(word: &str) -> Option<Sort> {
        [Sort::Devices, Sort::None].into_iter().find(|sort| sort.name().eq_ignore_ascii_case(word.trim_ascii()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Sort::Devices => "devices",
            Sort::None => "none",
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Source::Variable(name) => f.write_str(name),
            Source::File(path) => path.display().fmt(f),
            Source::System(description) => f.write_str(description),
        }
    }
}
