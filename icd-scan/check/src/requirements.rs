//! What fails a run although no rule has failed: too little was tested.

use crate::policy::{Policy, Requirement};
use crate::results::{DriverResults, Status};
use crate::rule_log::RuleLog;
use serde::Serialize;

#[derive(PartialEq, Serialize)]
pub struct Unmet {
    /// `device`, `any-rule`, `baseline`, `icd2` or a rule's id.
    pub requirement: &'static str,
    pub reason: String,
}

const NO_DEVICE: &str = "the driver has no available device";

pub fn unmet(driver: &DriverResults, logs: &[RuleLog], policy: &Policy) -> Vec<Unmet> {
    let mut all: Vec<Unmet> = Vec::new();
    let given = policy.requirements.iter().flat_map(|requirement| of_option(requirement, driver, logs));
    for (requirement, reason) in given.chain(by_default(driver, policy)) {
        if all.iter().all(|known| known.requirement != requirement) {
            all.push(Unmet { requirement, reason });
        }
    }
    let Some(baseline) = &policy.baseline else { return all };
    let reasons = match baseline.driver(&driver.baseline_name) {
        Some(known) => known.losses(driver),
        None => {
            let names: Vec<_> = baseline.names().collect();
            vec![format!("the baseline has no driver named {}, only: {}", driver.baseline_name, names.join(", "))]
        }
    };
    all.extend(reasons.into_iter().map(|reason| Unmet { requirement: "baseline", reason }));
    all
}

fn by_default(driver: &DriverResults, policy: &Policy) -> Vec<(&'static str, String)> {
    // No baseline has a driver without a device unless the user has allowed that.
    let known = policy.baseline.as_ref().and_then(|baseline| baseline.driver(&driver.baseline_name));
    let allows_no_device = policy.allows_no_device || known.is_some_and(|known| known.devices == 0);
    let mut unmet = Vec::new();
    if driver.device_count == Some(0) && !allows_no_device {
        // A driver that fails a rule has not shown that it would have none.
        let hint = if driver.count(Status::Error) == 0 { "; give --allow-no-device if that is expected" } else { "" };
        unmet.push(("device", format!("{NO_DEVICE}{hint}")));
    }
    if driver.count(Status::Skipped) == driver.rules.len() && !policy.allows_all_skipped {
        unmet.push(("any-rule", "every rule was skipped; give --allow-all-skipped if that is expected".into()));
    }
    unmet
}

fn of_option(requirement: &Requirement, driver: &DriverResults, logs: &[RuleLog]) -> Vec<(&'static str, String)> {
    let are_icd2: Vec<bool> = logs.iter().flat_map(|log| log.platforms.clone()).collect();
    match requirement {
        Requirement::Device if driver.has_device != Some(true) => vec![("device", NO_DEVICE.into())],
        Requirement::Icd2 if are_icd2.is_empty() => vec![("icd2", "the driver has no usable platform".into())],
        Requirement::Icd2 if are_icd2.contains(&false) => vec![("icd2", "a platform is ICD 1".into())],
        Requirement::Device | Requirement::Icd2 => Vec::new(),
        Requirement::NotSkipped(pattern) => {
            let skipped = driver.rules.iter().filter(|it| it.status == Status::Skipped && it.rule.is_named_by(pattern));
            skipped.map(|result| (result.rule.id, format!("the rule was skipped: {}", result.detail))).collect()
        }
    }
}
