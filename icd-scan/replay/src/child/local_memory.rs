//! Fills the device's local memory. Most devices leave it as it is from one kernel to the next.

use super::driver::{Device, Kernel, Memory, Result};
use cl_abi::{CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_WORK_GROUP_SIZE};

const SOURCE: &str = "
    __kernel void fill_local(__global uint *out, __local volatile uint *words, uint count, uint word) {
        for (uint at = get_local_id(0); at < count; at += get_local_size(0)) words[at] = word;
        if (words[get_local_id(0)] != word) *out = 1;
    }";

pub struct LocalMemoryFiller {
    kernel: Kernel,
    _out: Memory,
    group: usize,
    groups: usize,
}

impl LocalMemoryFiller {
    pub fn new(device: &Device) -> Result<Self> {
        const MOST_BYTES: u64 = 64 << 10;
        // A driver may want a little for itself.
        let size = device.value(CL_DEVICE_LOCAL_MEM_SIZE).unwrap_or(0u64).min(MOST_BYTES).saturating_sub(256) as usize;
        let program = device.source_program(SOURCE)?;
        device.build(&program, "", false)?;
        let (kernel, out) = (device.kernel(&program, "fill_local")?, device.buffer(4)?);
        device.set_argument(&kernel, 0, size_of::<usize>(), Some(&out.as_value()))?;
        device.set_argument(&kernel, 1, size, None)?;
        device.set_argument(&kernel, 2, 4, Some(&(size as u32 / 4).to_ne_bytes()))?;
        // Enough to reach every part of every compute unit.
        let groups = 64 * device.value(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap_or(1u32) as usize;
        let group = device.value(CL_DEVICE_MAX_WORK_GROUP_SIZE).unwrap_or(1usize).min(32);
        let local_filler = LocalMemoryFiller { kernel, _out: out, group, groups };
        local_filler.fill(device, 0).map(|()| local_filler)
    }

    pub fn fill(&self, device: &Device, byte: u8) -> Result<()> {
        device.set_argument(&self.kernel, 3, 4, Some(&[byte; 4]))?;
        device.finish(&device.launch(&self.kernel, None, &[self.groups * self.group], Some(&[self.group]))?).map(drop)
    }
}
