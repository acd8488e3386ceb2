//! What `fix` says: to people as it goes, or as one JSON object at its end.

use super::step::TakenStep;
use anyhow::Result;
use report::{Goal, Report, Severity, Step, Verdict, text};
use serde::Serialize;
use terminal::{PLAIN, Page, counted};

pub struct Printer {
    as_json: bool,
    steps: Vec<StepRecord>,
}

#[derive(Serialize)]
struct StepRecord {
    command: String,
    state: State,
    undo: Option<String>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    NotTaken,
    Taken,
    Undone,
}

#[derive(Serialize)]
struct Json<'a> {
    format_version: u32,
    changed: bool,
    problems_left: usize,
    steps: &'a [StepRecord],
    report: &'a Report,
}

impl Printer {
    pub fn new(as_json: bool) -> Self {
        Printer { as_json, steps: Vec::new() }
    }

    fn show(&self, page: Page) -> Result<()> {
        if self.as_json { Ok(()) } else { page.print() }
    }

    fn has(&self, state: State) -> bool {
        self.steps.iter().any(|step| step.state == state)
    }

    pub fn undone_commands(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter(|step| step.state == State::Undone).map(|step| step.command.as_str())
    }

    fn record(&mut self, step: &Step, state: State, undo: Option<String>) {
        let command = report::command_of(step);
        self.steps.retain(|known| known.command != command);
        self.steps.push(StepRecord { command, state, undo });
    }

    /// Returns how many there are.
    fn problems(&self, page: &mut Page, heading: &str, report: &Report) -> usize {
        let mut faults: Vec<_> = report.problems.iter().filter(|problem| problem.severity != Severity::Note).collect();
        // Enabling what was just disabled is no advice.
        faults.retain(|problem| !self.has(State::Taken) || problem.kind != Verdict::Disabled);
        text::problems(page, heading, &faults);
        faults.len()
    }

    pub fn plan(&mut self, report: &Report, steps: &[(Step, Goal)], is_dry_run: bool) -> Result<()> {
        let mut page = Page::default();
        self.problems(&mut page, if self.steps.is_empty() { "Problems" } else { "Further problems" }, report);
        page.heading("Steps");
        for (step, _) in steps {
            page.command("  ", &report::command_of(step));
            self.record(step, State::NotTaken, None);
            if self.as_json {
                terminal::complain(&format!("step: {}", report::command_of(step)));
            }
        }
        page.plain("");
        if is_dry_run {
            page.plain("This was a dry run, so nothing was changed.");
        }
        self.show(page)
    }

    /// Says at once how to undo the step, since the command may be interrupted. `report` is the one that asked for it.
    pub fn taken(&mut self, taken: &TakenStep, report: &Report) -> Result<()> {
        self.record(&taken.step, State::Taken, taken.undo_command.clone());
        let mut page = Page::default();
        page.hanging(&[], 2, PLAIN, &taken.message);
        if let Some(undo) = &taken.undo_command {
            page.command("  undo: ", undo);
        }
        // No later report can say this, since it does not open a driver that is disabled.
        let command = Some(report::command_of(&taken.step));
        for problem in report.problems.iter().filter(|problem| problem.has_cure) {
            let Some(step @ 1..) = problem.offers.iter().position(|offer| offer.command == command) else { continue };
            let words = format!("To get {} back, mend its cause and then undo that step.", problem.subject);
            page.hanging(&[], 2, PLAIN, &words);
            text::offers(&mut page, &problem.offers[..step]);
        }
        self.show(page)
    }

    pub fn undone(&mut self, taken: &TakenStep) -> Result<()> {
        self.record(&taken.step, State::Undone, None);
        let mut page = Page::default();
        page.command("This has not helped, and is undone: ", &report::command_of(&taken.step));
        self.show(page)
    }

    /// Returns how many problems stand. If the steps were refused, the plan has shown those.
    pub fn result(&self, report: &Report, is_refused: bool) -> Result<usize> {
        let mut page = Page::default();
        let left = self.problems(&mut page, "Problems that are left to you", report);
        let changed = self.has(State::Taken);
        if self.as_json {
            terminal::print_json(&Json {
                format_version: 1,
                changed,
                problems_left: left,
                steps: &self.steps,
                report,
            })?;
        }
        if self.as_json || is_refused {
            return Ok(left);
        }
        if !self.steps.is_empty() {
            terminal::say("")?;
        }
        text::platforms(&mut page, report, false);
        if left > 0 || !report.platforms.is_empty() {
            page.plain("");
        }
        match left {
            _ if changed => {}
            _ if self.has(State::Undone) => page.plain("Nothing was changed: no step has helped."),
            0 if report.programs.get_a_working_device() => page.plain("There is nothing to fix."),
            0 => page.plain("Nothing was changed. The notes of `icd-scan` may say why."),
            _ => page.plain(&format!("Nothing was changed: the command has no step for {}.", counted(left, "problem"))),
        }
        text::conclusion(&mut page, report);
        page.print()?;
        Ok(left)
    }
}
