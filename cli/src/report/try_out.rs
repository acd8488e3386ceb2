//! The fourth stage: repeats the observation with each offer applied to a scratch configuration, and drops the offers
//! that do not help.
//!
//! The problems are taken in order, and each is tried on top of the steps that were chosen for those before it. So the
//! steps that `icd-scan fix` takes have been tried together.

use super::model::facts::{Facts, PartId, lost_devices};
use super::model::finding::{Goal, Severity};
use super::model::remedy::{Change, Experiment, Offer, Problem};
use super::model::sighting::Sighting;
use super::observe::scratch::{self, Arrangement};
use crate::context::Context;
use anyhow::Result;
use icd_scan::settings::environment::{VENDOR_PATH, VENDORS};

pub fn try_offers(context: &Context, facts: &Facts, problems: &mut [Problem]) -> Result<()> {
    let mut chosen: Vec<Change> = Vec::new();
    for index in 0..problems.len() {
        // One crash would hide the cure of another, so the later ones are put out of the way for now.
        let later_rescues = problems[index + 1..].iter().filter_map(rescue);
        let mut base: Vec<Change> = chosen.iter().cloned().chain(later_rescues).collect();
        let problem = &mut problems[index];
        base.extend(problem.finding.presumes_registered.map(Change::Register));
        if problem.offers.iter().any(|offer| offer.experiment.is_some()) {
            Trial { context, facts, base }.judge(problem)?;
            if problem.finding.severity != Severity::Note {
                chosen.extend(problem.offers.iter().filter_map(lasting_change).next());
            }
        }
    }
    problems.sort_by_key(|problem| problem.finding.severity);
    Ok(())
}

fn rescue(problem: &Problem) -> Option<Change> {
    problem.offers.iter().filter_map(|offer| offer.experiment.as_ref()).find_map(|experiment| match experiment {
        Experiment { change: change @ Change::LeaveOut(_), goal: Goal::Survival } => Some(change.clone()),
        _ => None,
    })
}

/// A variable lasts only as long as a shell, so nothing is built on it.
fn lasting_change(offer: &Offer) -> Option<Change> {
    let change = &offer.experiment.as_ref()?.change;
    matches!(change, Change::LeaveOut(_) | Change::Register(_)).then(|| change.clone())
}

struct Trial<'a> {
    context: &'a Context,
    facts: &'a Facts,
    /// The changes that every experiment starts from.
    base: Vec<Change>,
}

/// What a program got, and from which parts.
struct Run {
    members: Vec<PartId>,
    sighting: Sighting,
}

impl Trial<'_> {
    fn judge(&self, problem: &mut Problem) -> Result<()> {
        let experiments: Vec<_> = problem.offers.iter().filter_map(|offer| offer.experiment.clone()).collect();
        // What is known to crash or hang is not run again.
        let is_deadly = problem.finding.kind.takes_programs_down();
        let mut changes: Vec<_> = experiments.iter().map(|experiment| Some(&experiment.change)).collect();
        if !is_deadly {
            changes.push(None);
        }
        let mut runs = self.context.children.for_each("Trying fixes", &changes, |change| self.run(*change))?;
        let before = if is_deadly { None } else { runs.pop() };

        let mut runs = runs.into_iter();
        let (mut kept, mut failure) = (Vec::new(), None);
        for mut offer in problem.offers.drain(..) {
            let Some((experiment, after)) = offer.experiment.as_ref().and_then(|it| Some((it, runs.next()?))) else {
                kept.push((offer, (false, 0, 0)));
                continue;
            };
            if !self.helps(experiment, before.as_ref(), &after) {
                failure = failure.or(Some(after.sighting));
                continue;
            }
            let devices = after.sighting.distinct_working_devices();
            let gpus = devices.iter().filter(|device| !device.is_cpu()).count();
            let merit = (self.base.contains(&experiment.change), gpus, devices.len());
            offer.devices_when_tried = Some(devices.len());
            kept.push((offer, merit));
        }
        // What is known to work goes first. Of that, a step that is needed anyway, and then what leaves the most.
        kept.sort_by_key(|(offer, merit)| std::cmp::Reverse((offer.devices_when_tried.is_some(), *merit)));
        problem.offers = kept.into_iter().map(|(offer, _)| offer).collect();

        if problem.offers.iter().all(|offer| offer.devices_when_tried.is_none()) {
            if problem.finding.rests_on_trial {
                problem.finding.severity = Severity::Note;
            }
            if problem.offers.is_empty() {
                problem.offers.push(Offer::words(no_help(failure.as_ref())));
            }
        }
        Ok(())
    }

    fn run(&self, change: Option<&Change>) -> Result<Run> {
        let facts = self.facts;
        let mut members = facts.loaded_parts();
        let mut arrangement = Arrangement::real().unhidden().with_kernel(true);
        let mut new_folder = None;
        let mut is_rearranged = false;
        for change in self.base.iter().chain(change) {
            is_rearranged |= matches!(change, Change::LeaveOut(_) | Change::Register(_) | Change::Tidy(_));
            match change {
                Change::LeaveOut(id) => members.retain(|member| member != id),
                // The user's folder is read first.
                Change::Register(id) if !members.contains(id) => members.insert(0, *id),
                Change::Register(_) => {}
                Change::Tidy(id) => arrangement.tidied.push(*id),
                Change::Variable(name, Some(value)) => arrangement.variables.set(name, value),
                Change::Variable(name, None) => arrangement.variables.unset(name),
                Change::NewFolder(name) => {
                    let Ok(folder) = tempfile::tempdir() else { continue };
                    arrangement.variables.set(name, folder.path());
                    new_folder = Some(folder);
                }
            }
        }
        // A scratch configuration is made with these two variables, so it cannot show a change to them.
        let changes_places =
            matches!(change, Some(Change::Variable(name, _)) if name == VENDORS || name == VENDOR_PATH);
        if is_rearranged && !changes_places {
            arrangement.members = Some(members.clone());
        }
        let sighting = scratch::sight(self.context, facts, facts.loaders.observed.as_ref(), &arrangement)?;
        drop(new_folder);
        Ok(Run { members, sighting })
    }

    fn helps(&self, experiment: &Experiment, before: Option<&Run>, after: &Run) -> bool {
        if after.sighting.death().is_some() {
            return false;
        }
        let Some(before) = before else { return true };
        let count = |run: &Run| run.sighting.distinct_working_devices().len();
        match experiment.goal {
            Goal::Survival => true,
            Goal::NoLoss => {
                let keeps_gpu = after.sighting.has_gpu() || !before.sighting.has_gpu();
                self.faults(after) < self.faults(before) && count(after) > 0 && keeps_gpu
            }
            Goal::NoDouble => {
                after.sighting.devices().count() < before.sighting.devices().count() && count(after) >= count(before)
            }
            Goal::Gain if matches!(experiment.change, Change::Register(_)) => {
                count(after) > count(before) && self.faults(after) <= self.faults(before)
            }
            Goal::Gain => count(after) > count(before) || has_new_device(&before.sighting, &after.sighting),
        }
    }

    /// Lost devices, failed kernels and a bad exit.
    fn faults(&self, run: &Run) -> usize {
        let lost: usize = run.members.iter().map(|&id| lost_devices(&self.facts.parts, id, &run.sighting)).sum();
        let failed = run.sighting.devices().filter(|device| device.fails_kernel()).count();
        lost + failed + usize::from(run.sighting.mishap.is_some())
    }
}

fn has_new_device(before: &Sighting, after: &Sighting) -> bool {
    let mut platforms = after.platforms.iter();
    platforms.any(|platform| platform.devices.iter().any(|device| device.works() && !before.offers(platform, device)))
}

fn no_help(tried: Option<&Sighting>) -> String {
    match tried.and_then(Sighting::death) {
        Some(death) => format!("none is known; when the usual step was tried, a program {}", death.text),
        None => "none is known; the usual step was tried, and programs were no better off".into(),
    }
}
