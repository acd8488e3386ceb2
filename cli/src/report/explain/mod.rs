//! The second stage: pure functions from facts to findings, one for each cause.

mod access;
mod cause;
mod hardware;
mod libraries;
mod loaders;
#[cfg(test)]
mod made_up;
mod parts;
mod ruling;
mod settings;
mod strays;
#[cfg(test)]
mod tests;
mod together;

pub use parts::ruling_with_cause;
pub use ruling::{ruling, ruling_alone};
pub use together::harm;

use super::model::{facts::Facts, finding::Finding};

/// The most severe come first.
pub fn findings(facts: &Facts) -> Vec<Finding> {
    let explainers: [fn(&Facts) -> Vec<Finding>; 11] = [
        parts::findings,
        together::clashes,
        together::failed_kernels,
        together::unavailable_devices,
        strays::concealed,
        strays::unregistered,
        together::doubles,
        hardware::gpus_without_driver,
        strays::no_driver,
        settings::findings,
        loaders::findings,
    ];
    let mut findings: Vec<_> = explainers.iter().flat_map(|explain| explain(facts)).collect();
    findings.sort_by_key(|finding| finding.severity);
    findings
}
