//! `icd-scan fix`: takes the steps that the report has tried. It looks at the machine again after each, and keeps only
//! those that have helped.

mod print;
mod step;

use crate::arguments::Fix;
use anyhow::Result;
use print::Printer;
use probe::{Context, child::Variables};
use report::{Examination, Goal, Step};
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use step::TakenStep;

/// Mending one fault can uncover the next.
const MOST_ROUNDS: usize = 3;

pub fn command(context: &Context, fix: &Fix) -> Result<ExitCode> {
    // The system's configuration must serve those who have none of their own.
    let without_own = context.without_own_configuration();
    let context = if fix.system { &without_own } else { context };
    // A driver that the loader would still wait for is slow, and must not be given up as hung.
    let mut context = context.with_changes(&Variables::default());
    if !context.timeout_is_given {
        context.children =
            context.children.with_timeout(context.children.timeout().max(context.settings.time_to_start()));
    }
    let context = &context;
    let now = report::examine(context, fix.system)?;
    let mut fixer = Fixer { context, fix, now, printer: Printer::new(fix.json), unproven: Vec::new() };

    let result = fixer.take_rounds();
    // Programs still crash, so these have helped nobody.
    if !fixer.unproven.is_empty() {
        fixer.undo_unproven()?;
    }
    let is_refused = !result?;
    let report = &mut fixer.now.report;
    fixer.printer.undone_commands().for_each(|command| report.withdraw(command));
    let is_mended = fixer.printer.result(report, is_refused)? == 0 && report.programs.get_a_working_device();
    Ok(if is_mended || fix.dry_run { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Fixer<'a> {
    context: &'a Context,
    fix: &'a Fix,
    now: Examination,
    printer: Printer,
    /// The steps that are not known to have helped. Leaving out one of two drivers that crash shows no gain yet.
    unproven: Vec<TakenStep>,
}

impl Fixer<'_> {
    /// Returns false if steps were shown and not taken.
    fn take_rounds(&mut self) -> Result<bool> {
        let mut tried: Vec<Step> = Vec::new();
        for _ in 0..MOST_ROUNDS {
            let mut plan = self.now.steps.clone();
            plan.retain(|(step, _)| !tried.contains(step));
            if self.now.score.dies && plan.iter().all(|(_, goal)| *goal != Goal::Survival) {
                break;
            }
            if plan.is_empty() {
                break;
            }
            self.printer.plan(&self.now.report, &plan, self.fix.dry_run)?;
            if self.fix.dry_run || !(self.fix.yes || agrees(plan.len())?) {
                return Ok(false);
            }
            for (step, goal) in plan {
                // An earlier step may have mended this fault too.
                let is_wanted = self.now.steps.iter().any(|(wanted, _)| *wanted == step);
                // While programs crash, nothing could show that any other step helps.
                if is_wanted && (goal == Goal::Survival || !self.now.score.dies) {
                    self.take(&step, goal)?;
                    tried.push(step);
                }
            }
        }
        Ok(true)
    }

    fn take(&mut self, step: &Step, goal: Goal) -> Result<()> {
        let taken = step::take(self.context, step)?;
        self.printer.taken(&taken, &self.now.report)?;
        self.unproven.push(taken);
        let before = self.now.score;
        self.now = report::examine(self.context, self.fix.system)?;
        if self.now.score.gains(goal, &before) {
            self.unproven.clear();
        } else if !before.dies {
            self.undo_unproven()?;
        }
        Ok(())
    }

    fn undo_unproven(&mut self) -> Result<()> {
        while let Some(taken) = self.unproven.pop() {
            taken.undo(self.context)?;
            self.printer.undone(&taken)?;
        }
        self.now = report::examine(self.context, self.fix.system)?;
        Ok(())
    }
}

fn agrees(step_count: usize) -> Result<bool> {
    if !io::stdin().is_terminal() {
        terminal::complain("icd-scan: there is no terminal to ask on; --yes takes these steps");
        return Ok(false);
    }
    // On stderr, so that the question is seen when stdout goes to a file.
    eprint!("Take {}? [y/N] ", if step_count == 1 { "this step".into() } else { format!("these {step_count} steps") });
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let is_yes = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if !is_yes {
        terminal::complain("These steps were not taken.");
    }
    Ok(is_yes)
}
