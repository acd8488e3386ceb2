//! The results, which are also the JSON format. Fields may be added; none may change its meaning.

use crate::findings::{self, Finding};
use crate::policy::Policy;
use crate::requirements::{self, Unmet};
use crate::rule::{Rule, Severity};
use crate::{coverage::Coverage, rule_log::RuleLog, rules};
use discovery::Candidate;
use serde::Serialize;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct RuleList<'a> {
    format_version: u32,
    rules: &'a [&'static Rule],
}

#[derive(Serialize)]
pub struct Results {
    format_version: u32,
    /// Whether the exit status is 0.
    pub passed: bool,
    pub drivers: Vec<DriverResults>,
    /// Those whose rules were chosen, and that cover no finding.
    pub unused_waivers: Vec<String>,
    /// Those that name a rule which was skipped or not chosen, so that a fuller run may need them.
    #[serde(skip)]
    pub untested_waivers: Vec<String>,
    /// Those that the baseline has, and that are no longer registered.
    pub missing_drivers: Vec<String>,
    #[serde(skip)]
    denies_warnings: bool,
}

#[derive(Serialize)]
pub struct DriverResults {
    pub name: String,
    /// The same, with a number if an earlier driver of the run has that name too.
    #[serde(skip)]
    pub baseline_name: String,
    pub library: String,
    pub rules: Vec<RuleResult>,
    pub coverage: Coverage,
    /// Whether one is available. None with `--in-process`, which does not look.
    pub has_device: Option<bool>,
    #[serde(skip)]
    pub device_count: Option<usize>,
    pub is_mostly_skipped: bool,
    pub unmet_requirements: Vec<Unmet>,
    /// How many of the baseline's findings are gone.
    pub mended_findings: usize,
}

#[derive(Serialize)]
pub struct RuleResult {
    #[serde(flatten)]
    pub rule: &'static Rule,
    pub status: Status,
    /// What was examined, what was seen, or why it was skipped.
    pub detail: String,
    pub findings: Vec<Finding>,
    /// What the driver printed, if there are findings.
    pub output: Option<String>,
    /// The command that repeats the rule in one process, if there are findings.
    pub repeat: Option<String>,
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

impl<'a> RuleList<'a> {
    pub fn new(rules: &'a [&'static Rule]) -> Self {
        RuleList { format_version: FORMAT_VERSION, rules }
    }
}

impl Results {
    /// `has_all` says that the run was to cover every registered driver.
    pub fn new(drivers: Vec<DriverResults>, policy: &Policy, has_all: bool) -> Self {
        let findings = || drivers.iter().flat_map(|driver| &driver.rules).flat_map(|result| &result.findings);
        let has_run = |rule: &Rule| {
            let is_it = |result: &RuleResult| result.rule.id == rule.id && result.status != Status::Skipped;
            drivers.iter().all(|driver| driver.rules.iter().any(is_it))
        };
        let (mut unused_waivers, mut untested_waivers) = (Vec::new(), Vec::new());
        for waiver in &policy.waivers {
            if rules::all().any(|rule| rule.is_named_by(&waiver.rules) && !has_run(rule)) {
                untested_waivers.push(waiver.text.clone());
            }
            let had_its_chance = policy.chosen.iter().any(|rule| rule.is_named_by(&waiver.rules));
            if had_its_chance && !findings().any(|finding| finding.waived_by.contains(&waiver.text)) {
                unused_waivers.push(waiver.text.clone());
            }
        }
        let expected = policy.baseline.iter().filter(|_| has_all).flat_map(|baseline| baseline.names());
        let missing = expected.filter(|name| drivers.iter().all(|driver| driver.baseline_name != *name));
        let missing_drivers = missing.map(String::from).collect();
        let denies_warnings = policy.denies_warnings;
        let mut results = Results {
            format_version: FORMAT_VERSION,
            passed: false,
            drivers,
            unused_waivers,
            untested_waivers,
            missing_drivers,
            denies_warnings,
        };
        results.passed = results.missing_drivers.is_empty()
            && results.drivers.iter().all(|driver| results.failure_count(driver) == 0);
        results
    }

    /// Whether a rule with this status fails the run.
    pub fn is_failure(&self, status: Status) -> bool {
        status == Status::Error || (status == Status::Warning && self.denies_warnings)
    }

    pub fn failure_count(&self, driver: &DriverResults) -> usize {
        driver.rules.iter().filter(|result| self.is_failure(result.status)).count() + driver.unmet_requirements.len()
    }
}

impl DriverResults {
    pub fn new(
        driver: &Candidate,
        baseline_name: &str,
        logs: &[RuleLog],
        policy: &Policy,
        repeat_command: &dyn Fn(&Rule) -> String,
    ) -> Self {
        // A gate that was not chosen shows only if it has failed.
        let is_shown = |log: &&RuleLog| policy.chooses(log.rule) || log.failures().next().is_some();
        let known = policy.baseline.as_ref().and_then(|baseline| baseline.driver(baseline_name));
        let result_of = |log: &RuleLog| RuleResult::new(log, findings::of(log, &policy.waivers, known), repeat_command);
        let device_count = (!policy.runs_in_process).then(|| logs.iter().map(|log| log.available_devices).sum());
        let mut results = DriverResults {
            name: driver.name(),
            baseline_name: baseline_name.into(),
            library: driver.library.display().to_string(),
            rules: logs.iter().filter(is_shown).map(result_of).collect(),
            coverage: Coverage::new(logs),
            has_device: device_count.map(|count| count > 0),
            device_count,
            is_mostly_skipped: false,
            unmet_requirements: Vec::new(),
            mended_findings: 0,
        };
        results.is_mostly_skipped = 2 * results.count(Status::Skipped) > results.rules.len();
        results.unmet_requirements = requirements::unmet(&results, logs, policy);
        results.mended_findings = known.map_or(0, |known| known.mended_count(&results));
        results
    }

    pub fn count(&self, status: Status) -> usize {
        self.rules.iter().filter(|result| result.status == status).count()
    }
}

impl RuleResult {
    fn new(log: &RuleLog, findings: Vec<Finding>, repeat_command: &dyn Fn(&Rule) -> String) -> Self {
        let rule = log.rule;
        if findings.is_empty() {
            let (status, detail) = match findings::examined(log) {
                Some(examined) => (Status::Passed, examined),
                None => (Status::Skipped, findings::reasons_to_skip(log)),
            };
            return RuleResult { rule, status, detail, findings, output: None, repeat: None };
        }
        let (status, lines) = if findings.iter().all(Finding::is_waived) {
            (Status::Waived, findings::lines(&findings))
        } else {
            (rule.severity.into(), findings::lines(findings.iter().filter(|finding| !finding.is_waived())))
        };
        let (output, repeat) = (Some(log.output.clone()), Some(repeat_command(rule)));
        RuleResult { rule, status, detail: lines.join("; "), findings, output, repeat }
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
