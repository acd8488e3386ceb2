//! A line for each call. The inputs are recorded before the call, so a crash finds the running call's line ready.

use crate::call::Call;
use crate::generated::functions::FUNCTIONS;
use crate::model::Objects;
use crate::outbox::Outbox;
use crate::show::{Formatter, Text};
use crate::sync::Thread;
use discovery::pattern::Pattern;
use records::{Record, Settings};
use std::time::{Duration, Instant};

/// How many calls in a second wait until their line is printed.
const MOST_WAITS: u32 = 1000;

/// Whether each function is traced. Empty without a trace.
pub struct Filter(Vec<bool>);

impl Filter {
    pub fn new(settings: &Settings) -> Self {
        let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
        for item in settings.trace_filter.split(',') {
            match item.trim().strip_prefix('!') {
                Some(pattern) => unwanted.extend(Pattern::list(pattern)),
                None => wanted.extend(Pattern::list(item)),
            }
        }
        let is_in = |patterns: &[Pattern], name: &str| patterns.iter().any(|pattern| pattern.matches(name.as_bytes()));
        let allows = |name| (wanted.is_empty() || is_in(&wanted, name)) && !is_in(&unwanted, name);
        Filter(FUNCTIONS.iter().filter(|_| settings.trace.is_some()).map(|function| allows(function.name)).collect())
    }

    pub fn allows(&self, function: usize) -> bool {
        self.0.get(function) == Some(&true)
    }
}

/// Keeps a trace in order with the program's own output, as long as calls are few enough to read.
#[derive(Default)]
pub struct TraceThrottle {
    second_began: Option<Instant>,
    waits: u32,
}

impl TraceThrottle {
    pub fn may_wait(&mut self) -> bool {
        if self.second_began.is_none_or(|began| began.elapsed() > Duration::from_secs(1)) {
            *self = TraceThrottle { second_began: Some(Instant::now()), waits: 0 };
        }
        self.waits = self.waits.saturating_add(1);
        self.waits <= MOST_WAITS
    }
}

pub fn before(call: &Call, thread: Thread, objects: &Objects, text: &mut Text, outbox: &mut Outbox) {
    text.clear();
    Formatter { objects }.inputs(text, call);
    outbox.send(Record::Entered { thread: thread.id, text: text.as_bytes() });
}

pub fn after(call: &Call, thread: Thread, objects: &Objects, text: &mut Text, outbox: &mut Outbox) {
    text.clear();
    Formatter { objects }.results(text, call);
    let (started, ended, text) = (call.started, call.ended, text.as_bytes());
    outbox.send(Record::Returned { thread: thread.id, started, ended, text });
}

#[cfg(test)]
mod tests {
    use super::*;
    use cl_abi::slot;

    #[test]
    fn a_filter_of_exclusions_starts_from_all() {
        let allowed = |list: &str| {
            let settings =
                Settings { trace: Some(Default::default()), trace_filter: list.into(), ..Settings::default() };
            let functions = [slot::clFinish.index(), slot::clGetDeviceIDs.index(), slot::clGetDeviceInfo.index()];
            functions.map(|function| Filter::new(&settings).allows(function))
        };
        assert_eq!(allowed(""), [true, true, true]);
        assert_eq!(allowed("!clGet*"), [true, false, false]);
        assert_eq!(allowed("clget*, !*Info"), [false, true, false]);
    }
}
