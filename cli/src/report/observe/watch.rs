//! Runs one probe in a child, and puts together what it saw.

use crate::child::{Ending, Job, Outcome, Variables};
use crate::context::Context;
use crate::report::model::sighting::{Kernel, Mishap, Phase, Sighting};
use crate::report::probe::{Note, Request};
use anyhow::Result;

pub fn watch(context: &Context, request: &Request, variables: &Variables) -> Result<Sighting> {
    let job = Job::Probe(serde_json::to_value(request)?);
    Ok(sighting_of(context.children.with_variables(variables).run(&job)?))
}

fn sighting_of(outcome: Outcome<bool>) -> Sighting {
    let mishap = outcome.mishap();
    let mut sighting = Sighting { output: outcome.output, output_tail: outcome.output_tail, ..Sighting::default() };
    let mut phase = Phase::Listing;
    for note in outcome.posts.into_iter().filter_map(|post| serde_json::from_value(post).ok()) {
        match note {
            Note::Loaded(loaded) => sighting.libraries.push(loaded),
            Note::Platforms(platforms) => (sighting.platforms, phase) = (platforms, Phase::Kernel),
            // If the child lives, a later note corrects this.
            Note::KernelBegins { device } => {
                let how = format!("the driver {}", outcome.ending);
                set_kernel(&mut sighting, device, Kernel::Failed { how, build_log: String::new() });
            }
            Note::KernelEnds { device, outcome } => set_kernel(&mut sighting, device, outcome),
            Note::Accesses(accesses) => sighting.accesses = accesses,
        }
    }
    if outcome.answer.is_some() {
        phase = Phase::Exit;
    }
    if outcome.ending != Ending::Clean {
        sighting.mishap = Some(Mishap { text: mishap, is_hang: matches!(outcome.ending, Ending::Hung(_)), phase });
    }
    sighting
}

fn set_kernel(sighting: &mut Sighting, number: usize, kernel: Kernel) {
    if let Some(device) = sighting.platforms.iter_mut().flat_map(|platform| &mut platform.devices).nth(number) {
        device.kernel = kernel;
    }
}
