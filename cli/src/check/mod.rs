//! `icd-scan check`: runs each rule on each driver, in a process of its own.

mod bench;
mod junit;
mod render;
mod results;
mod rule;
mod rules;
mod subject;

pub use rule::{judge, serve};

use crate::child::{Ending, Job, Outcome};
use crate::{Context, WrongUse, arguments::Check, installed, output};
use anyhow::{Context as _, Result, bail};
use icd_scan::{Skip, discovery::Candidate, pattern::Pattern, settings::Source};
use results::{DriverResults, Results, RuleResult, Status};
use rule::{Judgement, Rule, Stop};
use std::{path::Path, process::ExitCode};

pub fn command(context: &Context, check: &Check) -> Result<ExitCode> {
    let (only, waived) = (patterns(&check.only)?, patterns(&check.waive)?);
    let is_chosen = |rule: &Rule| only.is_empty() || rule.is_among(&only);
    if check.list {
        let rules: Vec<_> = rules::all().filter(|rule| is_chosen(rule)).collect();
        if check.json { output::print_json(&results::RuleList::new(rules)) } else { render::list(&rules).print() }?;
        return Ok(ExitCode::SUCCESS);
    }

    let mut drivers = Vec::new();
    for driver in drivers_to_check(context, check)? {
        let judgements = judge_driver(context, &driver, &is_chosen)?;
        let rules =
            judgements.into_iter().map(|(rule, judgement)| RuleResult::new(rule, judgement, rule.is_among(&waived)));
        drivers.push(DriverResults {
            name: driver.name(),
            library: driver.library.display().to_string(),
            rules: rules.collect(),
        });
    }
    let results = Results::new(drivers);
    if check.json { output::print_json(&results) } else { render::results(&results).print() }?;
    if let Some(path) = &check.junit {
        std::fs::write(path, junit::document(&results)?).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(if results.count(Status::Error) == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn patterns(lists: &[String]) -> Result<Vec<Pattern>> {
    let patterns = Pattern::list(&lists.join(","));
    match patterns.iter().find(|pattern| !rules::all().any(|rule| pattern.matches(rule.id.as_bytes()))) {
        Some(unknown) => bail!(WrongUse(format!("`{unknown}` names no rule; `icd-scan check --list` shows them"))),
        None => Ok(patterns),
    }
}

fn drivers_to_check(context: &Context, check: &Check) -> Result<Vec<Candidate>> {
    let mut drivers = Vec::new();
    for argument in &check.drivers {
        drivers.extend(resolve(context, argument)?);
    }
    if check.drivers.is_empty() {
        let search_path = installed::SearchPath::of_process();
        for candidate in context.drivers().candidates {
            let foreign =
                search_path.resolve(&candidate.library).and_then(|file| installed::foreign_architecture(&file));
            match (&candidate.skip, foreign) {
                (Some(skip), _) => output::complain(&format!("note: {candidate} {skip}")),
                (None, Some(architecture)) => {
                    output::complain(&format!("note: {candidate} is built for {architecture:?}"))
                }
                (None, None) => drivers.push(candidate),
            }
        }
    }
    if drivers.is_empty() {
        bail!(WrongUse("no driver is registered; name a library to check".into()));
    }
    Ok(drivers)
}

/// A file comes first, then a registered name, then a name on the library path.
fn resolve(context: &Context, argument: &Path) -> Result<Vec<Candidate>> {
    let text = argument.to_string_lossy();
    if argument.extension().is_some_and(|extension| extension == "icd") && argument.exists() {
        let candidate = Candidate::from_file(&std::path::absolute(argument)?, false);
        return match &candidate.skip {
            Some(skip) => Err(WrongUse(format!("{text} {skip}")).into()),
            None => Ok(vec![candidate]),
        };
    }
    if icd_scan::os::is_bare_name(argument) && !argument.is_file() {
        let patterns = Pattern::list(&text);
        let is_meant = |candidate: &Candidate| {
            matches!(candidate.skip, None | Some(Skip::Disabled { .. } | Skip::NotSelected(_)))
                && !candidate.library.as_os_str().is_empty()
                && patterns.iter().any(|pattern| candidate.is_named(pattern))
        };
        let named =
            |search: icd_scan::discovery::Search| search.candidates.into_iter().filter(is_meant).collect::<Vec<_>>();
        if let Some(found) =
            [context.drivers(), context.registered_drivers()].map(named).into_iter().find(|found| !found.is_empty())
        {
            return Ok(found);
        }
        if installed::SearchPath::of_process().resolve(argument).is_none() {
            bail!(WrongUse(format!("{text} is neither a file, nor a registered driver, nor on the library path")));
        }
    }
    Ok(vec![Candidate::new(Source::System("the command line".into()), Ok(installed::library_argument(argument)?))])
}

/// The gates run first, so that a driver that dies early costs one timeout and fails one rule.
fn judge_driver(
    context: &Context,
    driver: &Candidate,
    is_chosen: &dyn Fn(&Rule) -> bool,
) -> Result<Vec<(&'static Rule, Judgement)>> {
    let run = |rules: &[&'static Rule]| {
        let loader = || context.loader.clone().map(Into::into);
        let job =
            |rule: &&Rule| Job::Rule { id: rule.id.into(), library: driver.library.clone().into(), loader: loader() };
        context.children.run_all::<Judgement>(
            &format!("Checking {}", icd_scan::text::printable(&driver.name())),
            &rules.iter().map(job).collect::<Vec<_>>(),
        )
    };
    let mut judged = Vec::new();
    let mut fatal_gate: Option<&Rule> = None;
    for gate in rules::all().filter(|rule| rule.is_gate) {
        if let Some(outcome) = fatal_gate.is_none().then(|| run(&[gate])).transpose()?.and_then(|mut all| all.pop()) {
            fatal_gate = outcome.answer.is_none().then_some(gate);
            judged.push((gate, conclude(gate, outcome, false)));
        }
    }
    let is_blocked = |rule: &Rule| fatal_gate.is_some_and(|gate| rule.test.needs() >= gate.test.needs());
    let waiting = rules::all().filter(|rule| is_chosen(rule) && !judged.iter().any(|(done, _)| done.id == rule.id));
    let (blocked, runnable): (Vec<_>, Vec<_>) = waiting.partition(|rule| is_blocked(rule));
    let outcomes = run(&runnable)?;
    // A death while preparing is the business of the rule about that step, if that one ran.
    let is_reported =
        fatal_gate.is_some() || outcomes.iter().any(|outcome| outcome.answer.is_none() && !is_preparing(outcome));
    judged
        .extend(runnable.into_iter().zip(outcomes).map(|(rule, outcome)| (rule, conclude(rule, outcome, is_reported))));
    let reason = || format!("the driver does not survive {}", fatal_gate.map_or("", |gate| gate.id));
    judged.extend(blocked.into_iter().map(|rule| (rule, Err(Stop::Skip(reason())))));

    judged.retain(|(rule, judgement)| is_chosen(rule) || matches!(judgement, Err(Stop::Fail(_))));
    judged.sort_by_key(|(rule, _)| rules::all().position(|known| known.id == rule.id));
    Ok(judged)
}

fn is_preparing(outcome: &Outcome<Judgement>) -> bool {
    outcome.stage.starts_with(subject::PREPARING)
}

fn conclude(rule: &Rule, outcome: Outcome<Judgement>, is_reported_elsewhere: bool) -> Judgement {
    let mishap = format!("it {}", outcome.mishap());
    match &outcome.answer {
        None if is_reported_elsewhere && is_preparing(&outcome) => Err(Stop::Skip(mishap)),
        None => Err(Stop::Fail(mishap)),
        Some(Ok(_)) if rule.watches_exit && outcome.ending != Ending::Clean => Err(Stop::Fail(mishap)),
        Some(Ok(detail)) => rule
            .watches_output
            .and_then(|watch| watch(&outcome.output))
            .map_or(Ok(detail.clone()), |seen| Err(Stop::Fail(seen))),
        Some(Err(stop)) => Err(stop.clone()),
    }
}
