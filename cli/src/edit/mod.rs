//! `add`, `remove`, `disable` and `enable`.

mod atomic;
mod disabled_list;
#[cfg(unix)]
mod icd_files;
#[cfg(windows)]
mod registry;

#[cfg(unix)]
use icd_files as registration;
#[cfg(windows)]
use registry as registration;

use crate::arguments::{Add, Target};
use crate::installed::{self, SearchPath};
use crate::output::{command, complain, say};
use crate::scan::{Verdict, trial};
use crate::{Context, WrongUse};
use anyhow::{Context as _, Result, bail};
use icd_scan::settings::{Settings, Source, file};
use icd_scan::{Skip, discovery::Candidate, pattern::Pattern};
use std::{path::PathBuf, process::ExitCode};

pub fn add(context: &Context, add: &Add) -> Result<ExitCode> {
    let library = installed::library_argument(&add.library).or_else(|_| std::path::absolute(&add.library))?;
    let search_path = SearchPath::of_process();
    let candidate = Candidate::new(Source::System("the command line".into()), Ok(library.clone()));
    let Some(trial) = trial::drivers(context, vec![candidate], &search_path)?.pop() else { bail!("nothing was tried") };
    let detail =
        if trial.finding.verdict == Verdict::LibraryNotFound { "cannot be found" } else { &trial.finding.detail };
    let fault = format!("{} {detail}", library.display());
    match trial.finding.verdict {
        Verdict::Ok => {}
        Verdict::NoDevice => complain(&format!("note: {fault}")),
        _ if add.force => complain(&format!("note: {fault}")),
        _ => bail!("{fault}; nothing was changed (--force registers it all the same)"),
    }

    // A name that only this shell's library path resolves would fail everywhere else.
    let is_found_everywhere = SearchPath::of_system().resolve(&library).zip(trial.path.as_ref());
    let is_found_everywhere = is_found_everywhere.is_some_and(|(found, tried)| installed::is_same_file(&found, tried));
    let library = if is_found_everywhere {
        library
    } else {
        search_path.resolve(&library).map_or(Ok(library), std::path::absolute)?
    };

    let registered = context.registered_drivers().candidates;
    let is_this_library = |known: &&Candidate| {
        let paths = search_path.resolve(&known.library).zip(trial.path.as_ref());
        known.library == library || paths.is_some_and(|(known, new)| installed::is_same_file(&known, new))
    };
    let counts = |known: &&Candidate| match (&known.skip, &known.source, &context.settings.places.user) {
        (Some(Skip::Untrusted { .. } | Skip::SwitchedOff), ..) => false,
        (_, Source::File(file), Some(user)) if add.system => !file.starts_with(user),
        _ => true,
    };
    if let Some(known) = registered.iter().filter(counts).find(is_this_library) {
        say(&format!("{} is registered already, in {}.", library.display(), known.source))?;
    } else {
        let name = add.name.clone().unwrap_or_else(|| trial.candidate.name());
        let place = registration::add(&context.settings, &registered, &library, &name, add.system)?;
        say(&format!("Registered {} in {place}.", library.display()))?;
    }
    match context.drivers().candidates.iter().find(is_this_library).map(|known| &known.skip) {
        None => complain("note: programs in this shell will not see it; `icd-scan` shows which places they search"),
        Some(Some(skip)) => complain(&format!("note: it {skip}")),
        Some(None) => {}
    }
    Ok(ExitCode::SUCCESS)
}

pub fn remove(context: &Context, target: &Target) -> Result<ExitCode> {
    let pattern = single_pattern(&target.name)?;
    let removed = registration::remove(&context.settings, &pattern, target.system)?;
    if removed.is_empty() {
        let elsewhere = context.drivers().candidates.into_iter().find(|candidate| candidate.is_named(&pattern));
        let Some(Candidate { source, .. }) = elsewhere else { bail!("no driver is registered as {pattern}") };
        let other_scope = command(if target.system { "remove" } else { "remove --system" }, &target.name);
        bail!("{pattern} is registered in {source}; try `{}` or `{other_scope}`", command("disable", &target.name));
    }
    removed.iter().try_for_each(|place| say(&format!("Removed {place}.")))?;
    Ok(ExitCode::SUCCESS)
}

pub fn disable(context: &Context, target: &Target) -> Result<ExitCode> {
    let (pattern, file) = (single_pattern(&target.name)?, settings_file(&context.settings, target.system)?);
    disabled_list::change(&file, |patterns| {
        if !patterns.iter().any(|listed| listed.as_str().eq_ignore_ascii_case(pattern.as_str())) {
            patterns.push(pattern.clone());
        }
    })?;
    say(&format!("Disabled {pattern} in {}.", file.display()))?;
    if named(context, &pattern).is_empty() {
        complain(&format!("note: no driver has the name {pattern} at present"));
    }
    if let Some(problem) = reread().problems.first() {
        complain(&format!("note: {problem}"));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn enable(context: &Context, target: &Target) -> Result<ExitCode> {
    let (pattern, file) = (single_pattern(&target.name)?, settings_file(&context.settings, target.system)?);
    let drivers = named(context, &pattern);
    // A driver has several names. A pattern with `*` may cover others too, so that goes only when it is asked for.
    let is_meant = |listed: &Pattern| {
        pattern.matches(listed.as_str().as_bytes())
            || (!listed.as_str().contains('*') && drivers.iter().any(|driver| driver.is_named(listed)))
    };
    let has_changed = disabled_list::change(&file, |patterns| patterns.retain(|listed| !is_meant(listed)))?;
    for list in reread().disable {
        let holds = |listed: &&Pattern| is_meant(listed) || drivers.iter().any(|driver| driver.is_named(listed));
        if let Some(listed) = list.value.iter().find(holds) {
            bail!("{pattern} is still disabled by `{listed}` in {}", list.source);
        }
    }
    say(&if has_changed {
        format!("Enabled {pattern} in {}.", file.display())
    } else {
        format!("{pattern} was not disabled.")
    })?;
    Ok(ExitCode::SUCCESS)
}

fn single_pattern(name: &str) -> Result<Pattern> {
    let [pattern] = Pattern::list(name).try_into().map_err(|_| WrongUse(format!("`{name}` is not one name")))?;
    Ok(pattern)
}

fn named(context: &Context, pattern: &Pattern) -> Vec<Candidate> {
    let all = context.drivers().candidates.into_iter().chain(context.registered_drivers().candidates);
    all.filter(|candidate| candidate.is_named(pattern)).collect()
}

fn reread() -> Settings {
    Settings::read(icd_scan::settings::Environment::of_process())
}

fn user_folder(settings: &Settings) -> Result<&PathBuf> {
    settings.places.user.as_ref().context(match settings.environment.is_privileged {
        true => "a privileged process ignores the user's configuration; use --system",
        false => "there is no home folder to keep your configuration in; set one, or use --system",
    })
}

fn settings_file(settings: &Settings, is_system: bool) -> Result<PathBuf> {
    Ok(if is_system { &settings.places.system } else { user_folder(settings)? }.join(file::NAME))
}
