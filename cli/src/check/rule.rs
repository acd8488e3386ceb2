//! What a rule is, and how a child applies one.

use super::{bench::Bench, subject::Session, subject::Subject};
use icd_scan::pattern::Pattern;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Serialize)]
pub struct Rule {
    /// Never changes, since waivers name it.
    pub id: &'static str,
    pub severity: Severity,
    pub section: &'static str,
    pub expected: &'static str,
    #[serde(skip)]
    pub test: Test,
    /// If the driver dies here, no rule that needs as much can run.
    #[serde(skip)]
    pub is_gate: bool,
    #[serde(skip)]
    pub watches_exit: bool,
    /// Looks at what the child printed, and returns what is wrong with it.
    #[serde(skip)]
    pub watches_output: Option<fn(&str) -> Option<String>>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The specification requires it.
    Error,
    /// It only breaks some loader, or some program.
    Warning,
    Note,
}

#[derive(Clone, Copy)]
pub enum Test {
    /// Opens the library itself.
    File(fn(&Path) -> Judgement),
    Driver(fn(&mut Subject) -> Judgement),
    Platform(fn(&mut Session) -> Judgement),
    /// On each platform, with this project's loader in the process first.
    BesideLoader(fn(&mut Session) -> Judgement),
    /// On each platform, and uses its devices.
    Devices(fn(&mut Session) -> Judgement),
    EachDevice(fn(&mut Bench) -> Judgement),
    /// Opens the library itself, and uses its devices.
    Lifetime(fn(&Path) -> Judgement),
}

/// A pass holds what was examined.
pub type Judgement = Result<String, Stop>;

#[derive(Clone, Serialize, Deserialize)]
pub enum Stop {
    /// What was seen.
    Fail(String),
    /// Why the rule cannot apply.
    Skip(String),
}

impl Rule {
    pub const fn new(
        id: &'static str,
        severity: Severity,
        section: &'static str,
        expected: &'static str,
        test: Test,
    ) -> Self {
        Rule { id, severity, section, expected, test, is_gate: false, watches_exit: false, watches_output: None }
    }

    pub const fn gate(self) -> Self {
        Rule { is_gate: true, ..self }
    }

    pub fn is_among(&self, patterns: &[Pattern]) -> bool {
        patterns.iter().any(|pattern| pattern.matches(self.id.as_bytes()))
    }
}

impl Test {
    /// How far a driver must get for this test: 0 to load, 1 to give its platforms, 2 to give its devices.
    pub fn needs(self) -> u8 {
        match self {
            Test::File(_) => 0,
            Test::Driver(_) | Test::Platform(_) | Test::BesideLoader(_) => 1,
            Test::Devices(_) | Test::EachDevice(_) | Test::Lifetime(_) => 2,
        }
    }
}

pub fn fail<T>(seen: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Fail(seen.into()))
}

pub fn skip<T>(reason: impl Into<String>) -> Result<T, Stop> {
    Err(Stop::Skip(reason.into()))
}

/// Any failure fails. Otherwise any pass passes, and says what was left out.
pub fn combine(judgements: impl IntoIterator<Item = Judgement>) -> Judgement {
    let [mut passes, mut failures, mut skips] = std::array::from_fn(|_| indexmap::IndexSet::new());
    for judgement in judgements {
        match judgement {
            Ok(detail) => passes.insert(detail),
            Err(Stop::Fail(seen)) => failures.insert(seen),
            Err(Stop::Skip(reason)) => skips.insert(reason),
        };
    }
    let join = |texts: &indexmap::IndexSet<String>, glue| {
        texts.iter().filter(|t| !t.is_empty()).cloned().collect::<Vec<_>>().join(glue)
    };
    match (failures.is_empty(), passes.is_empty(), skips.is_empty()) {
        (false, ..) => fail(join(&failures, "; ")),
        (true, true, _) => skip(join(&skips, "; ")),
        (true, false, true) => Ok(join(&passes, ", ")),
        (true, false, false) => Ok(format!("{} (not examined: {})", join(&passes, ", "), join(&skips, "; "))),
    }
}

/// Runs in the child. Also says whether the rule wants to see the process exit.
pub fn judge(id: &str, library: &Path, loader: Option<&Path>) -> (Judgement, bool) {
    let Some(rule) = super::rules::all().find(|rule| rule.id == id) else {
        return (skip("there is no such rule"), false);
    };
    let on_platforms = |test: &dyn Fn(&mut Session) -> Judgement| Subject::open(library)?.each_platform(test);
    let judgement = match rule.test {
        Test::File(test) | Test::Lifetime(test) => test(library),
        Test::Driver(test) => Subject::open(library).and_then(|mut subject| test(&mut subject)),
        Test::Platform(test) | Test::Devices(test) => on_platforms(&test),
        Test::BesideLoader(test) => super::subject::preload(loader).and_then(|()| on_platforms(&test)),
        Test::EachDevice(test) => on_platforms(&|session| Bench::each(session, test)),
    };
    (judgement, rule.watches_exit)
}

/// Runs in the child, and posts the judgement. Returns whether the rule wants to see the process exit.
pub fn serve(request: serde_json::Value) -> bool {
    let Ok((id, library, loader)) = serde_json::from_value::<(String, String, Option<String>)>(request) else {
        return false;
    };
    let (judgement, watches_exit) = judge(&id, library.as_ref(), loader.as_deref().map(Path::new));
    crate::child::post(&judgement);
    watches_exit
}
