//! Checks a kernel's launch: its arguments, its work-groups and its local memory.
//!
//! Work-group sizes are explained only after a failure. Many devices take sizes that do not divide the range, and
//! NVIDIA's take more than `CL_KERNEL_WORK_GROUP_SIZE`.

use super::arguments::capitalized;
use super::declarations::{Declarations, argument_count};
use super::problem::{Id, Problem, Problems, Timing};
use crate::below::Handle;
use crate::call::Call;
use crate::model::{Kind, Launch};
use crate::objects::{Object, Objects, Reference};
use crate::show::name_of;
use cl_abi::*;
use std::sync::atomic::Ordering::Relaxed;

/// Drivers count a few bytes of their own into a kernel's local memory, even where a full use of it works.
const DRIVERS_OWN_LOCAL_BYTES: u64 = 16;

fn kernel_and_device(call: &Call, launch: Launch, objects: &Objects) -> Option<(&'static Object, usize)> {
    let kernel = objects.find_a(Kind::Kernel, call.word(launch.kernel)).filter(|kernel| kernel.is_made_by_program())?;
    let queue = objects.find_a(Kind::Queue, call.word(0));
    Some((kernel, queue.map_or(0, |queue| queue.device.load(Relaxed))))
}

/// None for a command buffer's launch, which names no queue first.
fn device_of(call: &Call, objects: &Objects) -> Option<Handle> {
    objects.find_a(Kind::Queue, call.word(0))?.handle()?.parent(slot::clGetCommandQueueInfo, CL_QUEUE_DEVICE)
}

pub fn check(call: &Call, launch: Launch, objects: &Objects, declarations: &Declarations, problems: &mut Problems) {
    let Some((kernel, device)) = kernel_and_device(call, launch, objects) else { return };
    for (index, argument) in kernel.arguments.iter() {
        if let Some(object) = argument.object().filter(|object| object.is_dead()) {
            problems.extend(Some(released_argument(kernel, index, object, declarations)));
        }
    }
    if kernel.arguments.fits_device.load(Relaxed) != device {
        match too_much_local_memory(call, kernel, objects, declarations, DRIVERS_OWN_LOCAL_BYTES) {
            Some(problem) => problems.extend(Some(problem.timed(Timing::BeforeTheCall))),
            None => kernel.arguments.fits_device.store(device, Relaxed),
        }
    }
}

fn kernel_name(kernel: &Object) -> Option<&'static str> {
    kernel.label.get().map(|label| label.name.as_str())
}

/// A kernel holds no reference to its arguments.
#[cold]
fn released_argument(kernel: &Object, index: usize, reference: Reference, declarations: &Declarations) -> Problem {
    let object = reference.current();
    let (argument, name) = (capitalized(&declarations.name(kernel, index)), object.map_or("an object".into(), name_of));
    let error = object.map_or(CL_INVALID_MEM_OBJECT, |object| object.kind().facts().error);
    Problem::error(Id::UseAfterRelease, format!("{argument} is {name}, which is used after its last release."))
        .timed(Timing::Refused(error))
        .with_place("released", object.and_then(|object| object.released_at.get()))
        .with_place("made", object.and_then(|object| object.made_at.get()))
        .told_apart_by((kernel_name(kernel), index))
}

#[cold]
fn too_much_local_memory(
    call: &Call,
    kernel: &Object,
    objects: &Objects,
    declarations: &Declarations,
    allowance: u64,
) -> Option<Problem> {
    let device = device_of(call, objects)?;
    let limit = device.value(slot::clGetDeviceInfo, CL_DEVICE_LOCAL_MEM_SIZE).filter(|&limit: &u64| limit > 0)?;
    let locals = kernel.arguments.iter().filter(|(_, argument)| argument.is_local.load(Relaxed));
    let locals: Vec<_> = locals.filter_map(|(index, argument)| Some((index, argument.size()? as u64))).collect();
    let of_arguments = locals.iter().fold(0, |sum: u64, (_, size)| sum.saturating_add(*size));
    let by_driver: u64 = kernel.handle()?.work_group_value(device, CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0);
    if of_arguments <= limit && by_driver <= limit.saturating_add(allowance) {
        return None;
    }
    let needed = by_driver.max(of_arguments);
    let sentence = format!("{} needs {needed} bytes of local memory, but the device has {limit}.", name_of(kernel));
    let share = |(index, size)| format!("{} takes {size} of them.", capitalized(&declarations.name(kernel, index)));
    Some(
        Problem::error(Id::LocalMemory, sentence).and(locals.into_iter().map(share)).told_apart_by(kernel_name(kernel)),
    )
}

pub fn explain(call: &Call, launch: Launch, objects: &Objects, declarations: &Declarations) -> Option<Problem> {
    let (kernel, _) = kernel_and_device(call, launch, objects)?;
    let problem = match call.status {
        CL_INVALID_KERNEL_ARGS => unset_arguments(kernel, declarations),
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
            let shape = Shape::of(call, launch, kernel, objects)?;
            let problem = shape.not_as_required().or_else(|| shape.too_large()).or_else(|| shape.indivisible());
            problem.map(|problem| problem.told_apart_by(&shape.local))
        }
        CL_OUT_OF_RESOURCES => too_much_local_memory(call, kernel, objects, declarations, 0)
            .or_else(|| Shape::of(call, launch, kernel, objects)?.too_large()),
        _ => None,
    };
    Some(problem?.told_apart_by(kernel_name(kernel)))
}

fn unset_arguments(kernel: &Object, declarations: &Declarations) -> Option<Problem> {
    let is_unset = |index: &usize| kernel.arguments.at(*index).is_some_and(|argument| argument.size().is_none());
    let unset: Vec<_> = (0..argument_count(kernel.handle()?)).filter(is_unset).collect();
    let mut sentences =
        unset.iter().map(|&index| format!("{} was never set.", capitalized(&declarations.name(kernel, index))));
    Some(Problem::error(Id::ArgumentNotSet, sentences.next()?).and(sentences).told_apart_by(&unset))
}

/// The sizes of a launch, and the limits that they must meet.
struct Shape {
    kernel_name: String,
    global: Vec<u64>,
    /// Empty if the program left the choice to the driver.
    local: Vec<u64>,
    required: Option<[usize; 3]>,
    group_limit: Option<usize>,
    item_limits: Vec<usize>,
}

impl Shape {
    fn of(call: &Call, launch: Launch, kernel: &Object, objects: &Objects) -> Option<Self> {
        let (range, handle, device) = (launch.range?, kernel.handle()?, device_of(call, objects));
        let required = device.and_then(|device| handle.work_group_value(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
        Some(Shape {
            kernel_name: name_of(kernel),
            global: call.elements(range + 2).collect(),
            local: call.elements(range + 3).collect(),
            required: required.filter(|sizes| *sizes != [0; 3]),
            group_limit: device.and_then(|device| handle.work_group_value(device, CL_KERNEL_WORK_GROUP_SIZE)),
            item_limits: device
                .map(|it| it.words(slot::clGetDeviceInfo, CL_DEVICE_MAX_WORK_ITEM_SIZES))
                .unwrap_or_default(),
        })
    }

    fn not_as_required(&self) -> Option<Problem> {
        let required = self.required?.map(|size| size as u64);
        if self.local.iter().chain(&[1; 3]).take(3).eq(&required) {
            return None;
        }
        let given = if self.local.is_empty() { "none".into() } else { sizes(&self.local) };
        let (kernel, required) = (&self.kernel_name, sizes(&required));
        let sentence = format!("{kernel} requires a work-group size of {required}, but the launch gives {given}.");
        Some(Problem::error(Id::WorkGroupNotAsRequired, sentence))
    }

    fn too_large(&self) -> Option<Problem> {
        let (kernel, items) =
            (&self.kernel_name, self.local.iter().fold(1, |all: u64, size| all.saturating_mul(*size)));
        if let Some(limit) = self.group_limit.filter(|&limit| items > limit as u64) {
            let size =
                if self.local.len() == 1 { items.to_string() } else { format!("{} = {items}", sizes(&self.local)) };
            let sentence =
                format!("The work-group size {size} exceeds CL_KERNEL_WORK_GROUP_SIZE, which is {limit} for {kernel}.");
            return Some(Problem::error(Id::WorkGroupTooLarge, sentence));
        }
        let mut dimensions = self.local.iter().zip(&self.item_limits).enumerate();
        let (dimension, (size, limit)) = dimensions.find(|(_, (size, limit))| **size > **limit as u64)?;
        let sentence = format!(
            "The work-group size {size} of {kernel} exceeds CL_DEVICE_MAX_WORK_ITEM_SIZES, \
             which is {limit} in dimension {dimension}."
        );
        Some(Problem::error(Id::WorkGroupTooLarge, sentence))
    }

    fn indivisible(&self) -> Option<Problem> {
        let mut dimensions = self.local.iter().zip(&self.global).enumerate();
        let (dimension, (local, global)) =
            dimensions.find(|(_, (local, global))| global.checked_rem(**local) != Some(0))?;
        let sentence = format!(
            "The work-group size {local} does not divide the global size {global}, in dimension {dimension} of {}.",
            self.kernel_name
        );
        Some(Problem::error(Id::WorkGroupIndivisible, sentence))
    }
}

/// Such as `16 x 8`.
pub fn sizes(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(" x ")
}
