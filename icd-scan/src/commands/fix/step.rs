//! Takes one step, and takes it back.

use anyhow::{Context as _, Result};
use edit::registration::{self, Naming};
use edit::{backup::Backup, scope::Scope, switches};
use probe::{Context, child::Variables};
use report::{Action, Step};
use std::path::{Path, PathBuf};
use terminal::quoted;

pub struct TakenStep {
    pub step: Step,
    /// What was done, as a sentence.
    pub message: String,
    /// The command that undoes it. None if it has changed nothing.
    pub undo_command: Option<String>,
    undo: Undo,
}

enum Undo {
    Nothing,
    Remove(String),
    /// For the registry, which has no file to keep.
    Add(PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Restore {
        before: Backup,
        after: Backup,
    },
}

fn scope_of(step: &Step) -> Scope {
    Scope { is_system: step.is_system, is_layer: step.is_layer, program: step.program.clone() }
}

pub fn take(context: &Context, step: &Step) -> Result<TakenStep> {
    // An earlier step may have changed the files.
    let context = &context.with_changes(&Variables::default());
    let (message, line, undo) =
        edit(context, step).with_context(|| format!("cannot take `{}`", report::command_of(step)))?;
    let undo_command = (!matches!(undo, Undo::Nothing)).then_some(line);
    Ok(TakenStep { step: step.clone(), message, undo_command, undo })
}

fn edit(context: &Context, step: &Step) -> Result<(String, String, Undo)> {
    let scope = &scope_of(step);
    let command = |verb, subject: &str| format!("icd-scan {}", step.line(verb, subject));
    match &step.action {
        Action::Add(argument) => {
            let driver = registration::read_argument(argument)?;
            let added = registration::add(
                context,
                &driver.library,
                lasting_file(argument),
                Naming::Like(&driver.name()),
                scope,
            )?;
            let verb = if added.is_new { "Registered" } else { "Found" };
            let undo = if added.is_new { Undo::Remove(added.name.clone()) } else { Undo::Nothing };
            Ok((format!("{verb} {} in {}.", argument.display(), added.place), command("remove", &added.name), undo))
        }
        Action::Disable(name) => {
            let before = Backup::of(&scope.settings_file(&context.settings)?)?;
            let changed = switches::disable(context, name, scope)?;
            let undo =
                if changed.has_changed { Undo::Restore { after: before.renewed()?, before } } else { Undo::Nothing };
            Ok((format!("Disabled {name} in {}.", changed.file.display()), command("enable", name), undo))
        }
        Action::Remove { file: Some(file), .. } => {
            let aside = registration::set_aside(file)?;
            let line = format!("mv {} {}", quoted(&aside.to_string_lossy()), quoted(&file.to_string_lossy()));
            let message = format!("Removed {}, and kept it as {}.", file.display(), aside.display());
            Ok((message, line, Undo::Rename { from: aside, to: file.clone() }))
        }
        Action::Remove { name, library, file: None } => {
            let places = registration::remove(context, name, scope)?;
            let line = command("add --force", &library.to_string_lossy());
            Ok((format!("Removed {}.", places.join(" and ")), line, Undo::Add(library.clone())))
        }
    }
}

fn lasting_file(argument: &Path) -> Option<&Path> {
    report::is_rewritten_by_upgrades(argument).then_some(argument)
}

impl TakenStep {
    pub fn undo(&self, context: &Context) -> Result<()> {
        let (context, scope) = (&context.with_changes(&Variables::default()), &scope_of(&self.step));
        match &self.undo {
            Undo::Nothing => Ok(()),
            Undo::Remove(name) => registration::remove(context, name, scope).map(drop),
            Undo::Add(library) => registration::add(context, library, None, Naming::Like(""), scope).map(drop),
            Undo::Rename { from, to } => Ok(std::fs::rename(from, to)?),
            Undo::Restore { before, after } => before.restore(after),
        }
        .with_context(|| format!("cannot undo `{}`", report::command_of(&self.step)))
    }
}
