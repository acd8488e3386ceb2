//! The second stage: pure functions from facts to findings, one for each cause.

mod access;
mod alone;
mod cause;
mod compiler;
mod diagnosis;
mod folders;
mod hardware;
mod left_out;
mod libraries;
mod loaders;
#[cfg(test)]
pub mod made_up;
mod nodes;
mod settings;
mod support;
#[cfg(test)]
mod tests;
mod together;
mod unregistered;

pub use alone::diagnosis_with_cause;
pub use compiler::failed_when_tried;
pub use diagnosis::{diagnosis, diagnosis_alone};
pub use together::harm;

use super::model::finding::{Finding, Remedy, Severity};
use super::model::{facts::Facts, verdict::Verdict};

/// The most severe come first.
pub fn findings(facts: &Facts) -> Vec<Finding> {
    let explainers: [fn(&Facts) -> Vec<Finding>; 12] = [
        alone::findings,
        together::clashes,
        compiler::findings,
        together::unavailable_devices,
        unregistered::hidden_by_variable,
        unregistered::findings,
        together::doubles,
        together::simulator_first,
        hardware::gpus_without_driver,
        unregistered::no_driver,
        settings::findings,
        loaders::findings,
    ];
    let mut findings: Vec<Finding> = Vec::new();
    for finding in explainers.iter().flat_map(|explain| explain(facts)) {
        // One closed folder keeps this user from all that is in it.
        let is_closed = matches!(finding.remedies[..], [Remedy::Permission(_)]) && finding.subject.starts_with('/');
        if !is_closed || findings.iter().all(|earlier| earlier.remedies != finding.remedies) {
            findings.push(finding);
        }
    }
    left_out::add(facts, &mut findings);
    // Where no device is left and nothing has crashed, the user's own choice is the first suspect.
    if !facts.programs.has_usable_device() && facts.programs.death().is_none() {
        let is_choice = |finding: &Finding| matches!(finding.kind, Verdict::Disabled | Verdict::NotSelected);
        for finding in findings.iter_mut().filter(|finding| is_choice(finding)) {
            finding.severity = Severity::Warning;
        }
        findings.sort_by_key(|finding| !is_choice(finding));
    }
    findings.sort_by_key(|finding| finding.severity);
    findings
}
