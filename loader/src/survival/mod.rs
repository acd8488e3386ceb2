//! Keeps a program running when a driver or a layer crashes, exits or hangs while it starts.
//!
//! A healthy start only sets a mark and takes it away. A mark that was left behind causes a *rehearsal*: start-up in a
//! forked child. Only a rehearsal leaves a plugin out.

mod blame;
mod child;
mod key;
mod parent;
mod program_state;
mod rehearsals;

use crate::watch::{Step, StepRecorder, Watch};
use crate::{arena, once::START_UP, plugins::Plugins};
use discovery::Failure;
use discovery::marks::{Folder, Mark, Record};
use discovery::os::{self, path_from_bytes};
use discovery::settings::{Rehearse, Settings};
use parent::{Ending, Limits};
use rehearsals::{Rehearsals, Steps};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

/// How long a child that was forked during start-up waits for a lock of the driver that was half started.
const TIME_ON_A_LOCK: Duration = Duration::from_secs(2);

/// Where this program's marks go. Unset if it sets none.
static MARKS: OnceLock<MarkPlace> = OnceLock::new();

struct MarkPlace {
    folder: &'static [u8],
    program: &'static [u8],
    key: u64,
    deaths: u32,
}

struct HeldMark {
    mark: Mark,
    program: PathBuf,
    deaths: u32,
}

impl StepRecorder for HeldMark {
    fn note(&self, step: Step) {
        let mut record = Record::new(&self.program, step.library, step.is_layer, Failure::Unfinished);
        record.deaths = self.deaths;
        self.mark.note(&record);
    }
}

/// Leaves out the plugins that would end this program, and sets the mark for its start.
#[inline(never)]
pub fn prepare(settings: &Settings, plugins: &mut Plugins, steps: Steps) -> Watch {
    if settings.rehearses() == Rehearse::Never || plugins.all.iter().all(|plugin| plugin.skip.is_some()) {
        return Watch(None);
    }
    // This is a script's own path, and is quicker to learn than the executable's.
    let program =
        os::started_as().and_then(|path| path.canonicalize().ok()).or_else(os::executable).unwrap_or_default();
    let key = key::of(&program, &plugins.all);
    let folder = Folder::find(&settings.environment);
    let mut records = folder.as_ref().map(|folder| folder.records(key, settings.time_to_start())).unwrap_or_default();
    let mut deaths = 0;
    if !records.is_empty() || settings.rehearses() == Rehearse::Always {
        deaths = rehearsals::take_lapsed(&mut records);
        let mut rehearsals =
            Rehearsals { settings, plugins, steps, program: &program, marks: folder.as_ref().zip(Some(key)) };
        let verdict = rehearsals.leave_out_culprits(&records);
        if let Some(folder) = &folder {
            folder.settle(key, &verdict);
        }
    }

    let Some(folder) = folder else { return Watch(None) };
    let keep = |path: &Path| arena::keep_slice(path.as_os_str().as_encoded_bytes());
    MARKS.get_or_init(|| MarkPlace { folder: keep(&folder.path), program: keep(&program), key, deaths });
    set_mark(&folder, key, program, deaths)
}

/// A mark for a step that comes after start-up. A process can hold only one.
pub fn watch() -> Watch {
    let Some(place) = MARKS.get().filter(|_| START_UP.is_done()) else { return Watch(None) };
    match Folder::open(&path_from_bytes(place.folder)) {
        Some(folder) => set_mark(&folder, place.key, path_from_bytes(place.program), place.deaths),
        None => Watch(None),
    }
}

fn set_mark(folder: &Folder, key: u64, program: PathBuf, deaths: u32) -> Watch {
    Watch(folder.mark(key).map(|mark| Box::new(HeldMark { mark, program, deaths }) as _))
}

/// Whether start-up can be run again in a process that was forked in the middle of it. The thread that is gone may
/// hold a lock of the driver that it was in.
#[inline(never)]
pub fn can_resume(settings: &Settings, plugins: &mut Plugins, steps: Steps) -> bool {
    if settings.rehearses() == Rehearse::Never {
        return false;
    }
    let child = child::start(&mut |watch| steps(settings, plugins, watch), Duration::ZERO);
    let limits = Limits { step: settings.time_to_start(), on_a_lock: &|_, _| TIME_ON_A_LOCK, when_slow: &|_| {} };
    child.is_some_and(|child| matches!(parent::wait(&child, &limits).ending, Ending::Finished))
}
