//! Phrases that several causes share.

use crate::model::facts::{Client, Culprit, Facts, Make, Symptom};
use crate::model::process::{LibraryId, RunStage, SearchRule, file_name};
use probe::installed::PATH_VARIABLE;
use std::fmt::Display;

const MOST_LISTED: usize = 4;

pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let all: indexmap::IndexSet<String> = items.into_iter().map(|item| item.to_string()).collect();
    let mut shown: Vec<String> = all.iter().take(MOST_LISTED).cloned().collect();
    if all.len() > MOST_LISTED {
        shown.push(format!("{} more", all.len() - MOST_LISTED));
    }
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// What these culprits do to the program, as words that follow its name.
pub fn effect(facts: &Facts, client: &Client, culprits: &[&Culprit]) -> String {
    let (mut lost, mut effects) = (Vec::new(), Vec::new());
    for culprit in culprits {
        match culprit.symptom {
            Symptom::Loss(at) => {
                let platform = &facts.available[at].platform;
                let given = crate::model::listing::device_count(&client.platforms, &platform.name);
                lost.push(if given == 0 {
                    format!("{} ({})", listed(platform.devices.iter().map(|device| &device.name)), platform.name)
                } else {
                    format!("all {} devices of {}", platform.devices.len(), platform.name)
                });
            }
            Symptom::Failure(_) => effects.push(failure(facts, client)),
        }
    }
    if !lost.is_empty() {
        effects.insert(0, format!("does not get {}", listed(lost)));
    }
    effects.join(", and ")
}

/// How it has crashed, hung or had a call fail.
pub fn failure(facts: &Facts, client: &Client) -> String {
    let call = client.process.unfinished_call.as_ref();
    let mut words = match (facts.fatal_signal(client), call, client.process.failed_call()) {
        (Some(signal), ..) => format!("crashed with {}", probe::child::signal_name(signal)),
        (None, Some(_), _) if facts.is_interrupted => "was still".into(),
        (None, Some(_), _) => "ended".into(),
        (None, None, Some((function, status))) => format!("got {} from {function}", cl_abi::Status(status)),
        (None, None, None) => "failed".into(),
    };
    if let Some(call) = call {
        words += &format!(" in {call}");
    }
    if let Some(driver) = client.stack.iter().find_map(|(_, driver)| *driver) {
        words += &format!(", inside the driver {}", file_name(client.library(driver)));
    }
    words
}

pub fn make_name(make: Make) -> &'static str {
    match make {
        Make::OclLoader => "ocl-loader",
        Make::OclIcd => "ocl-icd",
        Make::Khronos => "Khronos' loader",
        Make::Cuda => "CUDA's own loader",
        Make::Driver => "a driver that stands in for a loader",
        Make::Unknown => "a loader of unknown make",
    }
}

/// How the dynamic linker has come to a library.
pub fn found_by(client: &Client, id: LibraryId) -> String {
    let library = &client.process.libraries[id];
    let Some(request) = &library.request else { return "part of the program".into() };
    let asker = file_name(client.library(request.asker));
    let through = |variable: &str| match client.changed(variable) {
        Some(changed) => format!("through {variable}, which {} sets", changed.changed_by),
        None => format!("through {variable}"),
    };
    let preloads = client.variable("LD_PRELOAD").map(|list| list.to_string_lossy()).unwrap_or_default();
    if library.moment == RunStage::BeforeMain && preloads.split([' ', ':']).any(|name| request.name.as_os_str() == name)
    {
        return format!("loaded {}", through("LD_PRELOAD"));
    }
    let place = match library.found_by {
        SearchRule::FullPath => return format!("opened by its path by {asker}"),
        SearchRule::LibraryPath => through(PATH_VARIABLE),
        SearchRule::RunPath => format!("in the run path of {asker}"),
        SearchRule::System => "in the system's folders".into(),
    };
    if request.name.as_os_str() == "libOpenCL.so" {
        format!("found as libOpenCL.so {place}")
    } else {
        format!("found {place}")
    }
}
