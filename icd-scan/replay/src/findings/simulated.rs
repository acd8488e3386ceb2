//! Words for what the simulator has reported.

use super::*;
use crate::protocol::Experiment;
use crate::simulator::Access;
use crate::text::counted;
use captures::Argument;

impl<'a> Words<'a, '_> {
    /// The argument that a simulator's address belongs to or lies nearest to, and the offset in its memory.
    fn locate(&self, report: &Report) -> Option<(usize, i64)> {
        let (_, address) = report.address.as_ref().filter(|_| report.is_in("global") || report.is_in("constant"))?;
        // A buffer's number fills the upper 16 bits of its addresses.
        let offsets = self.addresses.iter().enumerate().filter_map(|(memory, base)| {
            Some((memory, address.wrapping_sub((*base)?) as i64)).filter(|(_, offset)| offset.unsigned_abs() < 1 << 47)
        });
        let (memory, offset) = offsets.min_by_key(|(_, offset)| offset.unsigned_abs())?;
        let distance =
            |region: &Region| (region.offset as i64 - offset).max(offset - region.range().end as i64 + 1).max(0);
        let regions = self.launch.regions().filter(|(_, region)| region.memory == memory);
        regions.min_by_key(|(_, region)| distance(region)).map(|(index, region)| (index, offset - region.offset as i64))
    }

    pub fn explains(&self, report: &Report, fault: &Fault) -> bool {
        match fault {
            Fault::Outside { argument, is_write, side, .. } => {
                let is_there =
                    |(index, offset): (usize, i64)| index == *argument && (offset < 0) == (*side == Side::Before);
                report.kind == if *is_write { Kind::Write } else { Kind::Read }
                    && self.locate(report).is_some_and(is_there)
            }
            Fault::Unwritten { .. } | Fault::UnwrittenLocal(_) => report.kind == Kind::Uninitialised,
            Fault::Crashes(Experiment::Pads, _) | Fault::Hangs(Experiment::Pads, _) => report.kind == Kind::Read,
            _ => false,
        }
    }

    pub fn of_report(&self, report: &Report) -> Finding<'a> {
        let space = report.address.as_ref().map_or("", |(space, _)| space);
        let located = self.locate(report);
        let memory = located.map_or_else(|| format!("{space} memory"), |(index, _)| self.argument(index));
        let mut finding = match (report.kind, located) {
            (Kind::Read | Kind::Write, Some((index, offset))) => {
                let size = self.region(index).map_or(0, |region| region.size as i64);
                let (side, reach) = if offset < 0 {
                    (Side::Before, -offset)
                } else {
                    (Side::After, offset + report.size as i64 - size)
                };
                let distance = format!("{} ", counted(reach.max(0) as u64, "byte"));
                self.outside(index, report.kind == Kind::Write, side, &distance)
            }
            (Kind::Read | Kind::Write, None) => {
                let (does, did) = if report.kind == Kind::Write { ("writes", "wrote") } else { ("reads", "read") };
                let has_images = self.launch.memory.iter().any(|memory| memory.image.is_some());
                let (noun, memory) = match space {
                    "global" if has_images => ("image or array", "an image or a constant array".into()),
                    // The compiler also puts a private array of constants there.
                    "global" => ("array", "its memory".into()),
                    _ => ("array", format!("its {memory}")),
                };
                let line = format!("It {did} {} outside the {noun} that it meant.", counted(report.size, "byte"));
                let mut finding = self.finding(OUT_OF_BOUNDS, None, format!("{does} outside {memory}"), line);
                finding.lines.extend(self.local_sizes().filter(|_| space == "local"));
                finding
            }
            (Kind::Race { has_read }, _) => {
                let what = if has_read {
                    "One work-item reads what another writes"
                } else {
                    "Two work-items write different values"
                };
                let place =
                    located.map_or(String::new(), |(index, at)| format!(" at byte {at} of {}", self.object(index)));
                let line = format!("{what}{place}, with no barrier for {space} memory between them.");
                let mut finding =
                    self.finding(RACE, located.map(|it| it.0), format!("has a data race in {memory}"), line);
                if report.lacks_only_a_flag {
                    let flag = format!("CLK_{}_MEM_FENCE", space.to_uppercase());
                    finding
                        .lines
                        .push(format!("Add {flag} to the barrier that is there. Most devices work without it."));
                    finding.is_error = false;
                }
                finding
            }
            (Kind::Divergence, _) => {
                let detail = report.detail.as_ref().unwrap_or(&report.heading);
                let line =
                    format!("{detail}. All work-items of a group must reach the same barriers, copies and waits.");
                self.finding(BARRIER, None, "has a barrier that work-items do not all reach".into(), line)
            }
            (Kind::Misaligned, _) => {
                let line =
                    "The address is no multiple of its type's size. vload and vstore take such addresses.".into();
                self.finding(MISALIGNED, None, "uses a misaligned pointer".into(), line)
            }
            (Kind::Uninitialised | Kind::Fatal, _) => {
                let line = "It comes from local or private memory that was not set.".into();
                self.finding(UNINITIALISED, None, "uses an uninitialised value".into(), line)
            }
        };
        self.add_lines(&mut finding, report);
        finding
    }

    /// A size in elements where bytes are wanted is the usual cause.
    fn local_sizes(&self) -> Option<String> {
        let sizes = self.launch.arguments.iter().enumerate().filter_map(|(index, argument)| match argument {
            Argument::Size(size) => Some(format!("{} to {}", counted(*size as u64, "byte"), self.argument(index))),
            _ => None,
        });
        Some(format!("The program gave {}.", sizes.reduce(|list, next| list + ", and " + &next)?))
    }

    pub fn add_lines(&self, finding: &mut Finding, report: &Report) {
        for Access { work_item, line, .. } in &report.accesses {
            let Some(line) = line.as_ref().filter(|line| line.line > 0) else { continue };
            let mut text = match line.file.as_str() {
                captures::headers::UNNAMED => format!("Line {} of the kernel's source", line.line),
                file => format!("Line {} of {file}", line.line),
            };
            if let Some(id) = work_item {
                let parts: Vec<_> = id.split(',').take(self.launch.global_size.len()).collect();
                text += &if parts.len() == 1 {
                    format!(", work-item {}", parts[0])
                } else {
                    format!(", work-item ({})", parts.join(", "))
                };
            }
            if let Some(code) = &line.text {
                const LONGEST: usize = 200;
                text += &format!(": {}", code.chars().take(LONGEST).collect::<String>());
                text += if code.chars().count() > LONGEST { "..." } else { "" };
            }
            finding.lines.push(text);
            finding.source.push(line.clone());
        }
    }
}
