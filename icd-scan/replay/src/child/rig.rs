//! One launch, set up on a device so that it can be run again and again from the same inputs.
//!
//! Each buffer is a sub-buffer in the middle of a larger one. The rest of that, on either side, is a *pad*.

use super::built::Built;
use super::driver::{self, Device, Kernel, Owned, Result};
use super::local_memory::LocalMemoryFiller;
use super::watchdog;
use crate::protocol::{Experiment, Note, Side};
use crate::ranges::{self, Ranges};
use captures::{Argument, Launch};
use cl_abi::{_cl_sampler, CL_MEM_OBJECT_IMAGE1D_BUFFER};
use probe::child::post;
use std::{collections::BTreeMap, time::Duration};

pub const PAD: usize = 1 << 20;
pub const SIDES: [Side; 2] = [Side::Before, Side::After];

/// What a pad is filled with.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pad {
    pub byte: u8,
    /// So many bytes next to the buffer are zeros all the same.
    pub zeros: usize,
}

/// What a run finds where the program has left the content open. By default that is all zeros.
#[derive(Clone, Default)]
pub struct Filling {
    /// By the memory's index, and the side's.
    pub pads: BTreeMap<(usize, usize), Pad>,
    /// A memory, and the byte for what is unwritten of it.
    pub unwritten: Option<(usize, u8)>,
    /// The byte for local memory. It has an effect only on a rig with a `local_filler`.
    pub local: u8,
}

pub struct Results {
    pub memory: Vec<Vec<u8>>,
    pub nanoseconds: u64,
}

struct Storage {
    /// The padded buffer, or the image.
    object: driver::Memory,
    _pixels: Option<driver::Memory>,
    /// The sizes of the pads.
    pads: [usize; 2],
    /// What each pad holds, if a run has left it as it was.
    filled: [Option<Pad>; 2],
}

pub struct Rig<'a> {
    device: &'a Device,
    pub launch: &'a Launch,
    kernel: Kernel,
    /// Each sub-buffer, with its memory, offset and size.
    views: Vec<((usize, usize, usize), driver::Memory)>,
    samplers: Vec<Owned<_cl_sampler>>,
    storage: Vec<Storage>,
    pub inputs: Vec<Vec<u8>>,
    pub unwritten: Vec<Ranges>,
    /// Never gives the unwritten bytes to the device, so that a simulator knows them as such.
    pub leaves_unwritten: bool,
    pub local_filler: Option<&'a LocalMemoryFiller>,
    pub local_size: Option<Vec<usize>>,
    pub limit: Duration,
    /// How far any run has written into each pad, by the memory's index and the side's.
    pub overruns: BTreeMap<(usize, usize), usize>,
}

/// NVIDIA's driver crashes if a sub-buffer is released before a later one that lies within it.
impl Drop for Rig<'_> {
    fn drop(&mut self) {
        self.views.reverse();
    }
}

impl<'a> Rig<'a> {
    pub fn new(
        built: &Built<'a>,
        launch: &'a Launch,
        inputs: Vec<Vec<u8>>,
        pad: usize,
        limit: Duration,
    ) -> Result<Self> {
        let device = built.device;
        let mut rig = Rig {
            device,
            launch,
            kernel: device.kernel(&built.program, &launch.kernel)?,
            views: Vec::new(),
            samplers: Vec::new(),
            storage: Vec::new(),
            inputs,
            unwritten: vec![Ranges::new(); launch.memory.len()],
            leaves_unwritten: false,
            local_filler: None,
            local_size: launch.local_size.clone(),
            limit,
            overruns: BTreeMap::new(),
        };
        for index in 0..launch.memory.len() {
            rig.storage.push(rig.allocate(index, pad)?);
        }
        for (index, argument) in launch.arguments.iter().enumerate() {
            rig.bind(index, argument)?;
        }
        Ok(rig)
    }

    fn allocate(&self, index: usize, pad: usize) -> Result<Storage> {
        let (device, memory) = (self.device, &self.launch.memory[index]);
        if let Some(image) = &memory.image {
            let needs_buffer = image.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
            let pixels = needs_buffer.then(|| device.buffer(memory.size)).transpose()?;
            let object = device.image(image, pixels.as_ref())?;
            return Ok(Storage { object, _pixels: pixels, pads: [0; 2], filled: [None; 2] });
        }
        // A pointer into shared memory may lie anywhere, and a sub-buffer may not.
        let offset = self.launch.regions().find(|(_, region)| region.memory == index).map_or(0, |(_, it)| it.offset);
        let pads = if pad == 0 { [0; 2] } else { [(pad + offset).next_multiple_of(device.alignment) - offset, pad] };
        Ok(Storage { object: device.buffer(pads[0] + memory.size + pads[1])?, _pixels: None, pads, filled: [None; 2] })
    }

    fn bind(&mut self, index: usize, argument: &Argument) -> Result<()> {
        let handle = match argument {
            Argument::Value(bytes) => return self.device.set_argument(&self.kernel, index, bytes.len(), Some(bytes)),
            Argument::Size(size) => return self.device.set_argument(&self.kernel, index, *size, None),
            Argument::Sampler(sampler) => {
                let sampler = self.device.sampler(sampler)?;
                let handle = sampler.as_value();
                self.samplers.push(sampler);
                handle
            }
            Argument::Memory(region) => {
                let (storage, key) = (&self.storage[region.memory], (region.memory, region.offset, region.size));
                let is_whole = storage.pads == [0; 2] && region.size == self.launch.memory[region.memory].size;
                if !is_whole && self.views.iter().all(|(known, _)| *known != key) {
                    let view = self.device.sub_buffer(&storage.object, storage.pads[0] + region.offset, region.size)?;
                    self.views.push((key, view));
                }
                self.views.iter().find(|(known, _)| *known == key).map_or(&storage.object, |(_, view)| view).as_value()
            }
        };
        self.device.set_argument(&self.kernel, index, handle.len(), Some(&handle))
    }

    /// The handle of a memory's whole buffer, and where the memory begins in that.
    pub fn buffer(&self, memory: usize) -> Option<([u8; size_of::<usize>()], usize)> {
        let storage = &self.storage[memory];
        self.launch.memory[memory].image.is_none().then(|| (storage.object.as_value(), storage.pads[0]))
    }

    /// The argument that lies nearest to one end of a memory.
    pub fn argument_at(&self, memory: usize, side: Side) -> usize {
        let regions = self.launch.regions().filter(|(_, region)| region.memory == memory);
        let nearest = regions.min_by_key(|(_, it)| if side == Side::Before { it.offset } else { !it.range().end });
        nearest.map_or(0, |(index, _)| index)
    }

    /// A run that fails or hangs ends the child.
    pub fn run(&mut self, filling: &Filling) -> Result<Results> {
        let mut fresh_pads = Vec::new();
        for index in 0..self.storage.len() {
            self.upload(index, filling.unwritten.filter(|it| it.0 == index).map_or(0, |(_, byte)| byte))?;
            for side in 0..SIDES.len() {
                let (storage, pad) =
                    (&self.storage[index], filling.pads.get(&(index, side)).copied().unwrap_or_default());
                if storage.pads[side] > 0 && storage.filled[side] != Some(pad) {
                    let (offset, bytes) = self.pad(index, side, pad);
                    self.device.write(&storage.object, offset, &bytes)?;
                    fresh_pads.push((index, side, pad));
                }
            }
        }

        if let Some(local_filler) = self.local_filler {
            local_filler.fill(self.device, filling.local)?;
        }

        post(&Note::Runs(Some(match filling.unwritten {
            Some((memory, _)) => Experiment::Unwritten(self.argument_at(memory, Side::Before)),
            None if filling.local != 0 => Experiment::Local,
            None if filling.pads.is_empty() => Experiment::Plain,
            None => Experiment::Pads,
        })));
        let (offset, global) = (self.launch.global_offset.as_deref(), &self.launch.global_size);
        let finished = watchdog::within(self.limit, || {
            let event = self.device.launch(&self.kernel, offset, global, self.local_size.as_deref())?;
            Ok(self.device.finish(&event).unwrap_or_else(|error| watchdog::end_with(&Note::Failed(error))))
        });
        // A driver may tell of a fault only at the next call.
        let results = finished.map(|nanoseconds| match self.download() {
            Ok(memory) => Results { memory, nanoseconds },
            Err(error) => watchdog::end_with(&Note::Failed(error)),
        });
        post(&Note::Runs(None));
        for (index, side, pad) in fresh_pads {
            self.inspect_pad(index, side, pad)?;
        }
        results
    }

    fn upload(&mut self, index: usize, byte: u8) -> Result<()> {
        let (storage, bytes, unwritten) = (&self.storage[index], &mut self.inputs[index], &self.unwritten[index]);
        for range in unwritten {
            bytes[range.clone()].fill(byte);
        }
        if let Some(image) = &self.launch.memory[index].image {
            return self.device.write_image(&storage.object, image, bytes);
        }
        let left_out = if self.leaves_unwritten { unwritten.as_slice() } else { &[] };
        for range in ranges::subtract(std::slice::from_ref(&(0..bytes.len())), left_out) {
            self.device.write(&storage.object, storage.pads[0] + range.start, &bytes[range])?;
        }
        Ok(())
    }

    fn download(&self) -> Result<Vec<Vec<u8>>> {
        let read = |(storage, memory): (&Storage, &captures::Memory)| match &memory.image {
            Some(image) => self.device.read_image(&storage.object, image, memory.size),
            None => self.device.read(&storage.object, storage.pads[0], memory.size),
        };
        self.storage.iter().zip(&self.launch.memory).map(read).collect()
    }

    /// A pad's offset and content.
    fn pad(&self, index: usize, side: usize, pad: Pad) -> (usize, Vec<u8>) {
        let pads = self.storage[index].pads;
        let (mut bytes, zeros) = (vec![pad.byte; pads[side]], pad.zeros.min(pads[side]));
        let (offset, nearest) = match SIDES[side] {
            Side::Before => (0, pads[side] - zeros..pads[side]),
            Side::After => (pads[0] + self.launch.memory[index].size, 0..zeros),
        };
        bytes[nearest].fill(0);
        (offset, bytes)
    }

    fn inspect_pad(&mut self, index: usize, side: usize, pad: Pad) -> Result<()> {
        let (offset, expected) = self.pad(index, side, pad);
        let found = self.device.read(&self.storage[index].object, offset, expected.len())?;
        self.storage[index].filled[side] = (found == expected).then_some(pad);
        if found != expected {
            let mut changes = found.iter().zip(&expected).map(|(found, expected)| found != expected);
            let reach = match SIDES[side] {
                Side::Before => changes.position(|is_changed| is_changed).map(|at| found.len() - at),
                Side::After => changes.rposition(|is_changed| is_changed).map(|at| at + 1),
            };
            let farthest = self.overruns.entry((index, side)).or_default();
            *farthest = reach.unwrap_or(0).max(*farthest);
        }
        Ok(())
    }
}
