//! Handles that are dead, of the wrong type, or of different contexts or platforms.

use super::problem::{Id, Problem, Problems, Timing};
use crate::call::Call;
use crate::model::{Effect, Handles, Kind, Place};
use crate::objects::{Object, Objects, Standing};
use crate::properties;
use crate::show::name_of;
use cl_abi::*;
use std::sync::atomic::Ordering::Relaxed;

#[inline(always)]
pub fn check(call: &Call, objects: &Objects, problems: &mut Problems) {
    // Most of the cheap functions take one handle.
    if let [handles @ Handles { place: Place::Argument, .. }] = call.function.handles {
        if let Some(object) = objects.find(call.word(handles.at)).filter(|object| !is_plainly_a(handles.kind, object)) {
            problems.extend(examine_parameter(&call.aside(), handles, 0, object));
        }
    } else {
        check_several(&call.aside(), objects, problems);
    }
}

#[inline(always)]
pub fn is_plainly_a(kind: Kind, object: &Object) -> bool {
    object.is(kind) && object.references() > 0
}

fn check_several(call: &Call, objects: &Objects, problems: &mut Problems) {
    // The object that says most about the call's context and platform so far.
    let mut witness: Option<&Object> = None;
    let mut is_mixed = false;
    for handles in call.function.handles {
        if let (0, Place::InArray { count }) = (call.get(handles.at), handles.place) {
            if call.get(count) != 0 {
                problems.extend(Some(missing_array(call, handles.at, count)));
            }
        }
        for (place, address) in call.handles(handles).enumerate() {
            let Some(object) = objects.find(address as usize) else { continue };
            if !is_plainly_a(handles.kind, object) {
                problems.extend(examine_parameter(call, handles, place, object));
                continue;
            }
            match witness {
                Some(first) if are_strangers(first, object) => {
                    if !is_mixed {
                        problems.extend(Some(mixture(first, object)));
                    }
                    is_mixed = true;
                }
                Some(first) if first.context.load(Relaxed) != 0 => {}
                _ if has_a_home(object) => witness = Some(object),
                _ => {}
            }
        }
    }
}

#[cold]
fn missing_array(call: &Call, at: usize, count: usize) -> Problem {
    let [array, length] = [at, count].map(|at| call.function.parameter_name(at));
    let sentence = format!("`{length}` is {}, but `{array}` is NULL.", call.get(count));
    Problem::error(Id::BadPointer, sentence).timed(Timing::BeforeTheCall).told_apart_by(at)
}

#[inline(always)]
fn has_a_home(object: &Object) -> bool {
    object.context.load(Relaxed) != 0 || object.platform.load(Relaxed) != 0
}

#[inline(always)]
fn differ(one: usize, other: usize) -> bool {
    one != other && one != 0 && other != 0
}

#[inline(always)]
pub fn are_strangers(one: &Object, other: &Object) -> bool {
    differ(one.context.load(Relaxed), other.context.load(Relaxed))
        || differ(one.platform.load(Relaxed), other.platform.load(Relaxed))
}

#[cold]
pub fn mixture(one: &Object, other: &Object) -> Problem {
    let mixes_platforms = differ(one.platform.load(Relaxed), other.platform.load(Relaxed));
    let home = |object: &Object| {
        let (kind, number) =
            if mixes_platforms { (Kind::Platform, &object.platform) } else { (Kind::Context, &object.context) };
        match object.is(kind) {
            true => format!("the call is for {}", name_of(object)),
            false => format!("{} belongs to {}#{}", name_of(object), kind.facts().noun, number.load(Relaxed)),
        }
    };
    let facts = format!("{}, but {}.", home(one), home(other));
    if mixes_platforms {
        Problem::error(Id::MixedPlatforms, format!("The call has objects of different platforms: {facts}"))
            .timed(Timing::BeforeTheCall)
    } else {
        Problem::error(Id::MixedContexts, format!("The call has objects of different contexts: {facts}"))
    }
}

pub fn check_platform_property(call: &Call, objects: &Objects) -> Option<Problem> {
    let properties = properties::read(call, 0).list;
    let property = properties.iter().find(|property| property.name == CL_CONTEXT_PLATFORM as u64)?;
    let platform = objects.find(*property.values.first()? as usize)?;
    if !platform.is(Kind::Platform) {
        return examine(platform, Kind::Platform, "CL_CONTEXT_PLATFORM", CL_INVALID_PLATFORM, false);
    }
    let devices = call.handles(call.function.handles.first()?);
    let mut devices = devices.filter_map(|address| objects.find_a(Kind::Device, address as usize));
    // Devices that differ among themselves have been reported already.
    let first = devices.next().filter(|first| devices.all(|other| !are_strangers(first, other)))?;
    are_strangers(platform, first).then(|| mixture(platform, first))
}

#[cold]
fn examine_parameter(call: &Call, handles: &Handles, place: usize, object: &Object) -> Option<Problem> {
    let name = call.function.parameter_name(handles.at);
    let subject = match handles.place {
        Place::Argument => format!("`{name}`"),
        Place::InArray { .. } => format!("`{name}[{place}]`"),
        Place::InImageDescription => format!("`{name}->mem_object`"),
    };
    let error = if name == "event_wait_list" { CL_INVALID_EVENT_WAIT_LIST } else { handles.kind.facts().error };
    let is_release = matches!(call.function.effect, Effect::Releases);
    Some(examine(object, handles.kind, &subject, error, is_release)?.told_apart_by(handles.at))
}

/// What is wrong with using `object` as a handle of that kind. `subject` says where it was passed.
#[cold]
pub fn examine(object: &Object, kind: Kind, subject: &str, error: cl_int, is_release: bool) -> Option<Problem> {
    let name = name_of(object);
    let refused = |id, sentence| {
        let problem = Problem::error(id, sentence).timed(Timing::Refused(error));
        problem.with_place("released", object.released_at.get().filter(|_| object.references() == 0))
    };
    let problem = match object.standing() {
        _ if !object.has_certain_kind() => return None,
        _ if !object.is(kind) && object.references() > 0 => {
            let (wanted, given) = (kind.facts().c_type, object.kind().facts().c_type);
            refused(Id::WrongHandleType, format!("{subject} must be a {wanted}, but it is {name}, a {given}."))
        }
        // The address was a handle of the right type once, and then came to be this one's.
        _ if !object.is(kind) => refused(
            Id::UseAfterRelease,
            format!("{subject} is no live {}. Its address was last {name}, which is released.", kind.facts().c_type),
        ),
        _ if is_release && object.references() == 0 => {
            refused(Id::ReleaseTooMany, format!("This is a release too many: {name} was already released."))
        }
        Standing::Usable => return None,
        Standing::HandedBack if object.may_be_alive() => {
            let sentence = format!("{subject} is {name}, which a query handed back after its last release.");
            let advice = "Only some drivers allow this. Keep a reference for as long as you use it.".to_owned();
            let problem = Problem::error(Id::HandedBack, sentence).and([advice]).timed(Timing::BeforeTheCall);
            Problem { is_error: false, ..problem }.with_place("released", object.released_at.get())
        }
        _ => refused(Id::UseAfterRelease, format!("{subject} is {name}, which is used after its last release.")),
    };
    Some(problem.with_place("made", object.made_at.get()))
}
