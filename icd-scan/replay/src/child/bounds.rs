//! A changed pad is a write out of bounds. A result that follows a pad's content is a read out of bounds.

use super::driver::Result;
use super::rig::{Filling, PAD, Pad, SIDES};
use super::subject::Subject;
use crate::protocol::Fault;
use std::time::Duration;

pub fn check(subject: &mut Subject) -> Result<()> {
    let buffers = (0..subject.rig.inputs.len()).filter(|&memory| subject.rig.buffer(memory).is_some());
    let pads: Vec<_> = buffers.flat_map(|memory| [(memory, 0), (memory, 1)]).collect();
    if pads.is_empty() {
        return Ok(());
    }
    // Large positive numbers, other ones for each buffer so that a copy from pad to pad shows. Then -1, which is NaN.
    let large = |memory: usize| 0x7e - (memory % 32) as u8;
    let (mut writes, mut reads) = (Vec::new(), Vec::new());
    for byte_of in [&large as &dyn Fn(usize) -> u8, &|_| 0xff] {
        let filling_of = |pads: &[(usize, usize)], zeros| Filling {
            pads: pads.iter().map(|&pad| (pad, Pad { byte: byte_of(pad.0), zeros })).collect(),
            ..Filling::default()
        };
        // What is certain goes out first, since the next run may crash.
        report_writes(subject, &mut writes);
        let filling = filling_of(&pads, 0);
        let results = subject.rig.run(&filling)?;
        report_writes(subject, &mut writes);
        if !reads.is_empty() || subject.effect(&filling, &results, &results.memory)?.is_none() {
            continue;
        }
        for &pad in pads.iter().filter(|pad| !writes.iter().any(|(written, _)| written == *pad)) {
            let filling = filling_of(&[pad], 0);
            let results = subject.rig.run(&filling)?;
            if subject.effect(&filling, &results, &results.memory)?.is_some() {
                let reach = reach_of_read(subject, |zeros| filling_of(&[pad], zeros))?;
                report(subject, pad, false, reach);
                reads.push(pad);
            }
        }
    }
    Ok(())
}

/// A later filling may show that a write reached farther.
fn report_writes(subject: &Subject, reported: &mut Vec<((usize, usize), usize)>) {
    for (&pad, &reach) in &subject.rig.overruns {
        if !reported.contains(&(pad, reach)) {
            reported.push((pad, reach));
            report(subject, pad, true, Some(reach));
        }
    }
}

fn report(subject: &Subject, (memory, side): (usize, usize), is_write: bool, reach: Option<usize>) {
    let (side, reach) = (SIDES[side], reach.filter(|&reach| reach < PAD - 1024));
    subject.parameters.report(Fault::Outside {
        argument: subject.rig.argument_at(memory, side),
        is_write,
        side,
        reach,
    });
}

/// The least number of zeros next to the buffer that gives the baseline's result.
fn reach_of_read(subject: &mut Subject, filling_with: impl Fn(usize) -> Filling) -> Result<Option<usize>> {
    if subject.run_time > Duration::from_millis(200) {
        return Ok(None);
    }
    let (mut too_few, mut enough) = (0, PAD);
    while enough - too_few > 1 {
        let middle = (too_few + enough) / 2;
        let results = subject.rig.run(&filling_with(middle))?;
        if subject.first_change(&results.memory).is_some() { too_few = middle } else { enough = middle }
    }
    Ok(Some(enough))
}

/// A buffer that the program made with `CL_MEM_READ_ONLY` must come out as it went in.
pub fn check_read_only(subject: &Subject) {
    let launch = subject.rig.launch;
    for (argument, region) in launch.regions() {
        let may_change = launch.regions().any(|(_, other)| other.memory == region.memory && !other.read_only);
        if may_change {
            continue;
        }
        if let Some(difference) = subject.parameters.difference(argument, &subject.rig.inputs, &subject.baseline.memory)
        {
            subject.parameters.report(Fault::WritesReadOnly(difference));
        }
    }
}
