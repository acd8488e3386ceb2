//! Words for what a device has shown.

use super::*;
use crate::child::PAD;
use crate::protocol::{BenignCause, Difference, Experiment};
use crate::ranges;
use crate::text::{contrast, counted};

impl<'a> Words<'a, '_> {
    /// `device` is 0 for the first, and 1 for the one that it is compared with.
    pub fn of_fault(&self, fault: &Fault, device: usize) -> Finding<'a> {
        match fault {
            Fault::Outside { argument, is_write, side, reach } => {
                let distance = match reach {
                    Some(reach) => format!("{} ", counted(*reach as u64, "byte")),
                    None if *is_write => format!("{} MiB or more ", PAD >> 20),
                    None => String::new(),
                };
                self.outside(*argument, *is_write, *side, &distance)
            }
            Fault::WritesReadOnly(Difference { argument, place, values: [before, after], .. }) => {
                let object = self.object(*argument);
                let line = format!("It changed {place} from {before} to {after}, and {object} is CL_MEM_READ_ONLY.");
                self.finding(READ_ONLY, Some(*argument), format!("writes to {}", self.argument(*argument)), line)
            }
            Fault::Unwritten { argument, ranges, result, is_contained } => {
                let (object, size) = (self.object(*argument), ranges::size(ranges));
                let part = match self.region(*argument) {
                    Some(region) if size < region.size => {
                        format!("{} of {object}, the first at offset {}", counted(size as u64, "byte"), ranges[0].start)
                    }
                    _ => object.into(),
                };

                let line = format!("Nothing ever wrote {part}. That decides {}.", self.extent(result));
                let mut finding = self.uninitialised(*argument, line);
                if *is_contained {
                    finding.is_error = false;
                    finding.lines.push("That does no harm if the program never uses those.".into());
                }
                finding
            }
            Fault::UnwrittenLocal(result) => {
                let line = format!(
                    "What earlier kernels left there decides {}. A barrier may be missing.",
                    self.extent(result)
                );
                self.finding(UNINITIALISED, None, "uses uninitialised local memory".into(), line)
            }
            Fault::Varies(difference) => {
                let line = contrast(self.names, difference, ["in one run", "in another"]);
                let mut finding =
                    self.finding(VARIES, Some(difference.argument), "gives results that vary".into(), line);
                finding.lines.push(
                    "The inputs were the same, and it has no atomics. Look for a race or a missing barrier.".into(),
                );
                finding
            }
            Fault::Differs { difference, benign_cause } => {
                let [first, second] = self.devices.map(|device| format!("on {device}"));
                let line = contrast(self.names, difference, [&first, &second]);
                let title = format!("gives another result {second}");
                let mut finding = self.finding(DIFFERS, Some(difference.argument), title, line);
                finding.is_error = benign_cause.is_none();
                finding.lines.extend(benign_cause.map(|benign_cause| match benign_cause {
                    BenignCause::Atomics => "It has atomics, whose order may be the cause.".into(),
                    BenignCause::GroupSize => {
                        "The launch leaves the work-group size to each device, which may be the cause.".into()
                    }
                    BenignCause::HiddenFloats => {
                        "If these bytes are floats, they are equal within the tolerance.".into()
                    }
                }));
                finding
            }
            Fault::Crashes(experiment, how) => {
                let mut finding = self.failure(CRASH, "crashes", *experiment, how, device);
                if finding.id == CRASH {
                    finding
                        .lines
                        .push("The usual cause is an access outside a buffer, an image or local memory.".into());
                }
                finding
            }
            Fault::Hangs(experiment, limit) => {
                let how = format!("it had not ended after {:.0} s", limit.as_secs_f64());
                let mut finding = self.failure(HANG, "hangs", *experiment, &how, device);
                if finding.id == HANG {
                    finding.lines.push("If it is only slow, give it more with --timeout.".into());
                    // A second device may be slower by any factor.
                    finding.is_error = device == 0;
                }
                finding
            }
        }
    }

    fn extent(&self, result: &Difference) -> String {
        let (argument, place) = (self.argument(result.argument), &result.place);
        match result.count {
            1 => format!("{place} of {argument}"),
            count => format!("{} elements of {argument}, from {place} on", grouped(count as u64)),
        }
    }

    fn uninitialised(&self, index: usize, line: String) -> Finding<'a> {
        self.finding(UNINITIALISED, Some(index), format!("uses uninitialised memory of {}", self.argument(index)), line)
    }

    fn failure(&self, id: &'static str, verb: &str, experiment: Experiment, how: &str, device: usize) -> Finding<'a> {
        match experiment {
            Experiment::Plain => {
                let line = format!("Run alone, {how}. The launch has {}.", describe(self.launch));
                self.finding(id, None, format!("{verb} on {}", self.devices[device]), line)
            }
            Experiment::Pads => {
                let line = format!("It {verb} when the memory around its buffers holds other bytes: {how}.");
                self.finding(OUT_OF_BOUNDS, None, "reads outside its buffers".into(), line)
            }
            Experiment::Local => {
                let line = format!("It {verb} when an earlier kernel has left other bytes there: {how}.");
                self.finding(UNINITIALISED, None, "uses uninitialised local memory".into(), line)
            }
            Experiment::Unwritten(index) => {
                let object = self.object(index);
                self.uninitialised(index, format!("It {verb} when what nothing wrote of {object} is not zero: {how}."))
            }
        }
    }
}
