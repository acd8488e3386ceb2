//! Reads and writes beyond a buffer or an image.

use super::launches::sizes;
use super::problem::{Id, Problem};
use crate::call::Call;
use crate::model::{Extent, Kind, Shape};
use crate::objects::{Object, Objects};
use crate::show::name_of;
use cl_abi::*;
use std::sync::atomic::Ordering::Relaxed;

/// Stands for the size of a buffer whose driver does not say.
const UNKNOWN_SIZE: usize = usize::MAX;

pub fn check_buffers(call: &Call, objects: &Objects) -> Option<Problem> {
    call.function.extents.iter().find_map(|extent| {
        let (start, end) = byte_range(call, extent.shape)?;
        let buffer = memory(call, extent, objects)?;
        if buffer.noun() == "image" {
            let parameter = call.function.parameter_name(extent.memory);
            let sentence = format!("`{parameter}` must be a buffer, but it is {}.", name_of(buffer));
            return Some(Problem::error(Id::WrongMemoryType, sentence));
        }
        beyond_buffer(buffer, start, end)
    })
}

fn memory(call: &Call, extent: &Extent, objects: &Objects) -> Option<&'static Object> {
    objects.find_a(Kind::Memory, call.word(extent.memory)).filter(|object| object.is_made_by_program())
}

/// The first byte that a call touches, and the one after its last. Sums are wide, since programs' sizes can wrap.
#[inline(always)]
fn byte_range(call: &Call, shape: Shape) -> Option<(u128, u128)> {
    let (start, length) = match shape {
        Shape::Bytes { offset, size } => (call.get(offset).into(), call.get(size).into()),
        Shape::SubBuffer { region } => {
            let mut fields = call.elements(region).map(u128::from);
            (fields.next()?, fields.next()?)
        }
        Shape::Rows { origin, region, pitches } => {
            rows(call.triple(origin)?, call.triple(region)?, pitches.map(|at| call.get(at)))?
        }
        Shape::Pixels { .. } | Shape::PackedPixels { .. } => return None,
    };
    Some((start, start.saturating_add(length)))
}

/// The start and the length of the bytes that a box spans. A pitch of zero means no padding.
fn rows(origin: [u64; 3], region: [u64; 3], [row_pitch, slice_pitch]: [u64; 2]) -> Option<(u128, u128)> {
    let [width, height, depth] = region;
    let row_pitch = u128::from(if row_pitch == 0 { width } else { row_pitch });
    let slice_pitch = if slice_pitch == 0 { row_pitch * u128::from(height) } else { slice_pitch.into() };
    let offset = |point: [u64; 3]| {
        let [x, y, z] = point.map(u128::from);
        z.saturating_mul(slice_pitch).saturating_add(y * row_pitch).saturating_add(x)
    };
    Some((offset(origin), offset([width, height.checked_sub(1)?, depth.checked_sub(1)?])))
}

#[inline(always)]
fn beyond_buffer(buffer: &Object, start: u128, end: u128) -> Option<Problem> {
    if buffer.size.load(Relaxed) == 0 {
        let size = buffer.handle().and_then(|buffer| buffer.value(slot::clGetMemObjectInfo, CL_MEM_SIZE));
        buffer.size.store(size.filter(|&size| size > 0).unwrap_or(UNKNOWN_SIZE), Relaxed);
    }
    let size = buffer.size.load(Relaxed);
    if end <= size as u128 || size == UNKNOWN_SIZE {
        return None;
    }
    let bytes = |count: u128| format!("{count} byte{}", if count == 1 { "" } else { "s" });
    let (name, length, has) = (name_of(buffer), bytes(end - start), bytes(size as u128));
    let sentence = format!("The range of {length} at offset {start} ends at {end}, beyond {name}, which has {has}.");
    let made_at = buffer.made_at.get();
    let problem = Problem::error(Id::OutOfBounds, sentence).with_place("made", made_at);
    Some(problem.told_apart_by((made_at.map(std::ptr::from_ref), size)))
}

/// Extensions give an origin other meanings, such as a mipmap's level, so images are explained only after a failure.
pub fn explain_images(call: &Call, objects: &Objects) -> Option<Problem> {
    if call.status != CL_INVALID_VALUE {
        return None;
    }
    call.function.extents.iter().find_map(|extent| match extent.shape {
        Shape::Pixels { origin, region } => {
            beyond_image(memory(call, extent, objects)?, call.triple(origin)?, call.triple(region)?)
        }
        Shape::PackedPixels { offset, image, region } => {
            let image = objects.find_a(Kind::Memory, call.word(image))?.handle()?;
            let pixel: usize = image.value(slot::clGetImageInfo, CL_IMAGE_ELEMENT_SIZE)?;
            let length = call.triple(region)?.into_iter().map(u128::from).fold(pixel as u128, u128::saturating_mul);
            let start = u128::from(call.get(offset));
            beyond_buffer(memory(call, extent, objects)?, start, start.saturating_add(length))
        }
        _ => None,
    })
}

fn beyond_image(image: &Object, origin: [u64; 3], region: [u64; 3]) -> Option<Problem> {
    let handle = image.handle()?;
    let size = |name| handle.value::<usize, _>(slot::clGetImageInfo, name).map(|size| size.max(1) as u64);
    let limits = match handle.value(slot::clGetMemObjectInfo, CL_MEM_TYPE)? {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [size(CL_IMAGE_WIDTH)?, size(CL_IMAGE_ARRAY_SIZE)?, 1],
        CL_MEM_OBJECT_IMAGE2D_ARRAY => [size(CL_IMAGE_WIDTH)?, size(CL_IMAGE_HEIGHT)?, size(CL_IMAGE_ARRAY_SIZE)?],
        _ => [size(CL_IMAGE_WIDTH)?, size(CL_IMAGE_HEIGHT)?, size(CL_IMAGE_DEPTH)?],
    };
    if origin.iter().zip(region).zip(limits).all(|((start, length), limit)| start.saturating_add(length) <= limit) {
        return None;
    }
    let (name, region, limits) = (name_of(image), sizes(&region), sizes(&limits));
    let sentence = format!("The region {region} at {origin:?} reaches beyond {name}, which has {limits} pixels.");
    Some(Problem::error(Id::OutOfBounds, sentence).with_place("made", image.made_at.get()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_ends_at_its_last_byte_and_not_at_its_last_pitch() {
        assert_eq!(rows([0, 0, 0], [4, 3, 2], [0, 0]), Some((0, 24)));
        assert_eq!(rows([1, 2, 1], [4, 3, 2], [10, 100]), Some((121, 124)));
        assert_eq!(rows([0, 0, 0], [4, 0, 1], [0, 0]), None);
        assert_eq!(rows([u64::MAX; 3], [u64::MAX; 3], [0, 0]), Some((u128::MAX, u128::MAX)));
    }
}
