//! `icd-scan check`: runs each rule on each driver, in a process of its own.
//!
//! From the bottom up: `api` and `driver` reach the driver, `examiner` looks at its objects, `rule` says what a rule
//! is, and `rules` holds them all. A child runs one through `apply`, and keeps a `journal`. In the parent, `schedule`
//! gathers the journals, and `results` judges them.

mod api;
mod apply;
mod coverage;
mod driver;
mod examiner;
mod findings;
mod journal;
mod judgement;
mod junit;
mod policy;
mod render;
mod results;
mod rule;
mod rules;
mod schedule;
mod targets;
mod transcript;

pub use apply::serve;

use crate::{arguments::Check, context::Context, output, wrong_use::WrongUse};
use anyhow::{Context as _, Result, bail};
use icd_scan::discovery::Candidate;
use policy::Policy;
use results::{DriverResults, Results, RuleList};
use rule::Rule;
use std::{path::Path, process::ExitCode};

pub fn command(context: &Context, check: &Check) -> Result<ExitCode> {
    let policy = Policy::new(check)?;
    if check.list {
        if check.json {
            output::print_json(&RuleList::new(&policy.chosen))?;
        } else {
            render::list(&policy.chosen).print()?;
        }
        return Ok(ExitCode::SUCCESS);
    }

    let drivers = targets::drivers_to_check(context, &check.drivers)?;
    if check.in_process && (drivers.len(), policy.chosen.len()) != (1, 1) {
        bail!(WrongUse("--in-process takes one driver, and one rule in --only".into()));
    }
    let children = schedule::Children::new(context, check.jobs);
    let mut checked = Vec::new();
    for driver in &drivers {
        let loader = context.loader.as_deref();
        let transcripts = if check.in_process {
            vec![schedule::run_here(policy.chosen[0], &driver.library, loader)]
        } else {
            schedule::run_in_children(&children, driver, loader, &policy.chosen)?
        };
        checked.push(DriverResults::new(driver, &transcripts, &policy, &|rule| repeat_command(context, driver, rule)));
    }

    let results = Results::new(checked, &policy);
    if check.json {
        output::print_json(&results)?;
    } else {
        render::results(&results).print()?;
    }
    if let Some(path) = &check.junit {
        std::fs::write(path, junit::document(&results)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(if results.passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The command that runs one rule again, with the driver in the command's own process.
fn repeat_command(context: &Context, driver: &Candidate, rule: &Rule) -> String {
    let quoted = |path: &Path| output::quoted(&path.to_string_lossy());
    let program = std::env::args_os().next().unwrap_or_else(|| "icd-scan".into());
    let mut command = format!("{} check --in-process --only {}", quoted(program.as_ref()), rule.id);
    if let (true, Some(loader)) = (context.loader_is_given, &context.loader) {
        command += &format!(" --loader {}", quoted(loader));
    }
    format!("{command} {}", quoted(&targets::argument_for(driver)))
}
