//! A launch on its rig, with what is known so far of its results.

use super::built::Built;
use super::driver::Result;
use super::rig::{Filling, Results, Rig};
use crate::compare::View;
use crate::layout::Layout;
use crate::protocol::{Difference, Fault, Note};
use crate::uses::Uses;
use captures::Region;
use probe::child::post;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// The names and types of a launch's arguments. They may cost a build, so they are learnt only when needed.
pub struct Parameters<'a> {
    pub built: &'a Built<'a>,
    launch: &'a captures::Launch,
    declared: OnceCell<Vec<[String; 2]>>,
}

impl<'a> Parameters<'a> {
    pub fn new(built: &'a Built<'a>, launch: &'a captures::Launch) -> Self {
        Parameters { built, launch, declared: OnceCell::new() }
    }

    /// Tells the parent the names, too.
    pub fn learn(&self) -> &[[String; 2]] {
        self.declared.get_or_init(|| {
            let declared = self.built.parameters(&self.launch.kernel, self.launch.arguments.len());
            post(&Note::Names(declared.iter().map(|[name, _]| name.clone()).collect()));
            declared
        })
    }

    pub fn view(&self, argument: usize, region: &Region) -> View {
        let (image, type_name) = (self.launch.memory[region.memory].image, &self.learn()[argument][1]);
        let layout = image.as_ref().map(Layout::of_image).or_else(|| self.built.layout(&self.launch.kernel, type_name));
        View { argument, image, layout: layout.unwrap_or_else(|| Layout::unknown(region.size)) }
    }

    pub fn report(&self, fault: Fault) {
        self.learn();
        post(&Note::Fault(fault));
    }

    /// Between two states of all memory, in one argument.
    pub fn difference(&self, argument: usize, one: &[Vec<u8>], other: &[Vec<u8>]) -> Option<Difference> {
        let (_, region) = self.launch.regions().find(|&(index, _)| index == argument)?;
        let [one, other] = [one, other].map(|memory| &memory[region.memory][region.range()]);
        if one == other { None } else { self.view(argument, region).difference(one, other, None) }
    }
}

pub struct Subject<'a> {
    pub rig: Rig<'a>,
    pub parameters: Parameters<'a>,
    pub uses: Uses,
    /// The results with zeros wherever the content is open.
    pub baseline: Results,
    /// The arguments whose results vary, and so show nothing else.
    pub varying: BTreeSet<usize>,
    /// How long a run takes with its transfers.
    pub run_time: Duration,
}

impl<'a> Subject<'a> {
    pub fn new(mut rig: Rig<'a>, parameters: Parameters<'a>, uses: Uses) -> Result<Self> {
        let start = Instant::now();
        let baseline = rig.run(&Filling::default())?;
        let run_time = start.elapsed();
        // The first run has shown how long the kernel may need.
        rig.limit = rig.limit.min(Duration::from_secs(10)).max(10 * run_time);
        Ok(Subject { rig, parameters, uses, baseline, varying: BTreeSet::new(), run_time })
    }

    pub fn has_atomics(&self) -> bool {
        self.uses.atomics && !self.parameters.built.is_free_of_atomics()
    }

    /// The first argument that does not vary, and is not as in the baseline.
    pub fn first_change(&self, memory: &[Vec<u8>]) -> Option<Difference> {
        let mut steady = self.rig.launch.regions().filter(|(argument, _)| !self.varying.contains(argument));
        steady.find_map(|(argument, _)| self.parameters.difference(argument, &self.baseline.memory, memory))
    }

    /// Runs it again unchanged: twice, and more often while that is cheap.
    pub fn find_variation(&mut self) -> Result<()> {
        let start = Instant::now();
        for run in 1..=10 {
            let again = self.rig.run(&Filling::default())?;
            self.run_time = start.elapsed() / run;
            while let Some(difference) = self.first_change(&again.memory) {
                self.note_variation(difference);
            }
            if run >= 2 && start.elapsed() > Duration::from_millis(10) {
                break;
            }
        }
        Ok(())
    }

    fn note_variation(&mut self, difference: Difference) {
        let is_first = self.varying.is_empty();
        self.varying.insert(difference.argument);
        if self.uses.is_opaque {
            post(&Note::Limit("results vary, and a binary does not show whether atomics allow that".into()));
        } else if self.has_atomics() {
            post(&Note::Limit("results vary, as atomics allow; what varies shows no other fault".into()));
        } else if is_first {
            self.parameters.report(Fault::Varies(difference));
        }
    }

    /// Whether an argument has the baseline's result in each further plain run, and that of `changed` in each with
    /// `filling`. If not, it varies, and only seemed to follow the filling.
    pub fn follows(&mut self, argument: usize, filling: &Filling, changed: &Results) -> Result<bool> {
        let rounds = if self.run_time < Duration::from_millis(200) { 8 } else { 3 };
        for round in 0..2 * rounds {
            let is_plain = round % 2 == 0;
            let again = if is_plain { self.rig.run(&Filling::default())? } else { self.rig.run(filling)? };
            let expected = if is_plain { &self.baseline } else { changed };
            if let Some(difference) = self.parameters.difference(argument, &expected.memory, &again.memory) {
                self.note_variation(difference);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The first change that `filling` is the cause of. `results` are from a run with it, and `seen` is as much of
    /// those as counts.
    pub fn effect(&mut self, filling: &Filling, results: &Results, seen: &[Vec<u8>]) -> Result<Option<Difference>> {
        while let Some(difference) = self.first_change(seen) {
            if self.follows(difference.argument, filling, results)? {
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }
}
