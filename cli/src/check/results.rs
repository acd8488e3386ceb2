//! The results, which are also the JSON format. Fields may be added; none may change its meaning.

use super::rule::{Judgement, Rule, Severity, Stop};
use serde::Serialize;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct RuleList {
    format_version: u32,
    rules: Vec<&'static Rule>,
}

#[derive(Serialize)]
pub struct Results {
    format_version: u32,
    pub drivers: Vec<DriverResults>,
}

#[derive(Serialize)]
pub struct DriverResults {
    pub name: String,
    pub library: String,
    pub rules: Vec<RuleResult>,
}

#[derive(Serialize)]
pub struct RuleResult {
    #[serde(flatten)]
    pub rule: &'static Rule,
    pub status: Status,
    /// What was examined, what was seen, or why it was skipped.
    pub detail: String,
}

/// A failure has its rule's severity as its status.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Error,
    Warning,
    Note,
    Waived,
    Skipped,
}

impl RuleList {
    pub fn new(rules: Vec<&'static Rule>) -> Self {
        RuleList { format_version: FORMAT_VERSION, rules }
    }
}

impl Results {
    pub fn new(drivers: Vec<DriverResults>) -> Self {
        Results { format_version: FORMAT_VERSION, drivers }
    }

    pub fn count(&self, status: Status) -> usize {
        self.drivers.iter().map(|driver| driver.count(status)).sum()
    }
}

impl DriverResults {
    pub fn count(&self, status: Status) -> usize {
        self.rules.iter().filter(|result| result.status == status).count()
    }
}

impl RuleResult {
    pub fn new(rule: &'static Rule, judgement: Judgement, is_waived: bool) -> Self {
        let (status, detail) = match judgement {
            Ok(detail) => (Status::Passed, detail),
            Err(Stop::Skip(reason)) => (Status::Skipped, reason),
            Err(Stop::Fail(seen)) => (if is_waived { Status::Waived } else { rule.severity.into() }, seen),
        };
        RuleResult { rule, status, detail }
    }
}

impl From<Severity> for Status {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Status::Error,
            Severity::Warning => Status::Warning,
            Severity::Note => Status::Note,
        }
    }
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Status::Passed => "passed",
            Status::Error => "error",
            Status::Warning => "warning",
            Status::Note => "note",
            Status::Waived => "waived",
            Status::Skipped => "skipped",
        }
    }
}
