//! Spells calls, with their arguments and results, for people.

use crate::call::{Call, integer};
use crate::generated::{answers::ANSWERS, names};
use crate::model::*;
use crate::objects::{Object, Objects, Standing};
use crate::output::Text;
use crate::properties;
use cl_abi::{CL_SUCCESS, cl_image_desc, cl_int};

/// In bytes.
const LONGEST_STRING: usize = 160;
const LONGEST_BYTES: usize = 32;
/// In elements.
const LONGEST_ARRAY: usize = 16;
const MOST_STRINGS: usize = 4;

/// Such as `kernel#3 "saxpy"`.
pub fn name_of(object: &Object) -> String {
    Text::string(|text| name(text, object))
}

/// Such as `CL_INVALID_VALUE (-30)`.
pub fn status_name(code: cl_int) -> String {
    Text::string(|text| status(text, code))
}

#[inline(always)]
fn name(text: &mut Text, object: &Object) {
    text.push(object.noun());
    text.push("#");
    text.number(object.number() as u64);
    if let Some(label) = object.label.get() {
        text.push(" ");
        text.push(&label.quoted);
    }
}

#[inline(always)]
fn status(text: &mut Text, code: cl_int) {
    if code == CL_SUCCESS {
        return text.push("CL_SUCCESS");
    }
    text.push(names::ERRORS.of((code as u32).into()).unwrap_or("an unknown error"));
    text.push(" (");
    text.signed(code.into());
    text.push(")");
}

pub struct Speller<'a, 'b> {
    pub text: &'a mut Text<'b>,
    pub objects: &'a Objects,
}

impl Speller<'_, '_> {
    /// The function and its inputs.
    pub fn inputs(&mut self, call: &Call) {
        self.text.push(call.function.name);
        self.text.push("(");
        let mut is_first = true;
        for (at, parameter) in call.function.parameters.iter().enumerate() {
            if matches!(parameter.role, Role::Output(..) | Role::Answer { .. } | Role::Status) {
                continue;
            }
            if !std::mem::take(&mut is_first) {
                self.text.push(", ");
            }
            self.text.push(parameter.name);
            self.text.push("=");
            match parameter.role {
                Role::Value(format) => self.value(format, call.get(at)),
                _ if call.get(at) == 0 => self.text.push("NULL"),
                Role::Bytes { .. } => self.bytes(call.bytes(at)),
                _ => self.pointed_at(call, at, &parameter.role),
            }
        }
        self.text.push(")");
    }

    /// What it returned, and what it stored.
    pub fn results(&mut self, call: &Call) {
        match call.function.returns {
            Returns::Nothing => return,
            Returns::Status => {
                self.text.push(" = ");
                status(self.text, call.status);
            }
            Returns::Value { format, status: errcode } => {
                self.text.push(" = ");
                self.value(format, call.result);
                if errcode.is_some() {
                    self.text.push(", ");
                    status(self.text, call.status);
                }
            }
        }
        if !call.succeeded() {
            return;
        }
        for (at, parameter) in call.function.parameters.iter().enumerate() {
            if matches!(parameter.role, Role::Output(..) | Role::Answer { .. }) && call.get(at) != 0 {
                self.text.push(", ");
                self.text.push(parameter.name);
                self.text.push("=");
                self.pointed_at(call, at, &parameter.role);
            }
        }
    }

    fn pointed_at(&mut self, call: &Call, at: usize, role: &Role) {
        match *role {
            Role::Output(element, Length::One) => call.elements(at).for_each(|value| self.value(element.format, value)),
            Role::Array(element, _) | Role::Output(element, _) => self.array(element.format, call.elements(at)),
            Role::Text => self.string(call.text(at, LONGEST_STRING + 1)),
            Role::Texts { .. } => self.list(call.texts(at, LONGEST_STRING + 1), MOST_STRINGS, Self::string),
            Role::Properties { .. } => self.properties(call, at),
            Role::ImageFormat => self.array(Format::Names(&names::UNIQUE), call.elements(at)),
            Role::ImageDescription => call.image_description(at).iter().for_each(|image| self.image(image)),
            Role::BufferRegion => {
                let region = call.elements(at).map(|value| (Format::Unsigned, value));
                self.structure(["origin", "size"].into_iter().zip(region));
            }
            Role::Answer { query } => self.answer(call.get(query), call.bytes(at)),
            Role::Value(_) | Role::Bytes { .. } | Role::Status => {}
        }
    }

    #[inline(always)]
    fn value(&mut self, format: Format, value: u64) {
        match format {
            Format::Unsigned => self.text.number(value),
            Format::Handle(_) => self.handle(value),
            _ => self.rarer_value(format, value),
        }
    }

    fn rarer_value(&mut self, format: Format, value: u64) {
        match format {
            Format::Names(table) => match table.of(value).or_else(|| names::UNIQUE.of(value)) {
                Some(name) => self.text.push(name),
                None if (0x100..0x8000_0000).contains(&value) => self.text.hex(value),
                None => self.text.signed((value as i32).into()),
            },
            Format::Bits(table) => self.bits(table, value),
            Format::Signed => self.text.signed((value as i32).into()),
            _ => self.address(value),
        }
    }

    fn address(&mut self, address: u64) {
        if address == 0 { self.text.push("NULL") } else { self.text.hex(address) }
    }

    #[inline(always)]
    fn handle(&mut self, address: u64) {
        let Some(object) = self.objects.find(address as usize) else { return self.address(address) };
        name(self.text, object);
        if object.standing() != Standing::Usable {
            self.text.push(" (released)");
        }
    }

    fn bits(&mut self, table: &Names, value: u64) {
        if let Some(name) = table.of(value) {
            return self.text.push(name);
        }
        let (mut unnamed, mut separator) = (value, "");
        for &(bit, name) in table.0.iter().filter(|(bit, _)| bit.is_power_of_two() && value & bit != 0) {
            self.text.push(std::mem::replace(&mut separator, "|"));
            self.text.push(name);
            unnamed &= !bit;
        }
        if unnamed != 0 {
            self.text.push(separator);
            self.text.hex(unnamed);
        } else if value == 0 {
            self.text.push("0");
        }
    }

    fn string(&mut self, string: Option<&[u8]>) {
        match string {
            Some(string) => self.text.quoted(string, LONGEST_STRING),
            None => self.text.push("NULL"),
        }
    }

    fn list<T>(&mut self, items: impl ExactSizeIterator<Item = T>, limit: usize, mut spell: impl FnMut(&mut Self, T)) {
        let count = items.len();
        self.text.push("[");
        for (place, item) in items.take(limit).enumerate() {
            if place > 0 {
                self.text.push(", ");
            }
            spell(self, item);
        }
        if count > limit {
            self.text.push(", and ");
            self.text.number((count - limit) as u64);
            self.text.push(" more");
        }
        self.text.push("]");
    }

    fn array(&mut self, format: Format, values: impl ExactSizeIterator<Item = u64>) {
        self.list(values, LONGEST_ARRAY, |speller, value| speller.value(format, value));
    }

    fn structure<'n>(&mut self, fields: impl Iterator<Item = (&'n str, (Format, u64))>) {
        self.text.push("{");
        for (place, (name, (format, value))) in fields.enumerate() {
            self.text.push(if place > 0 { ", " } else { "" });
            self.text.push(name);
            self.text.push("=");
            self.value(format, value);
        }
        self.text.push("}");
    }

    /// Leaves out the fields that are zero.
    fn image(&mut self, image: &cl_image_desc) {
        let size = |value: usize| (Format::Unsigned, value as u64);
        let fields = [
            ("image_type", (Format::Names(&names::UNIQUE), image.image_type.into())),
            ("image_width", size(image.image_width)),
            ("image_height", size(image.image_height)),
            ("image_depth", size(image.image_depth)),
            ("image_array_size", size(image.image_array_size)),
            ("image_row_pitch", size(image.image_row_pitch)),
            ("image_slice_pitch", size(image.image_slice_pitch)),
            ("num_mip_levels", size(image.num_mip_levels as usize)),
            ("num_samples", size(image.num_samples as usize)),
            ("mem_object", (Format::Handle(Kind::Memory), image.buffer as u64)),
        ];
        self.structure(fields.into_iter().filter(|(_, (_, value))| *value != 0));
    }

    fn properties(&mut self, call: &Call, at: usize) {
        let properties = properties::read(call, at);
        self.text.push("{");
        for (place, property) in properties.list.iter().enumerate() {
            self.text.push(if place > 0 { ", " } else { "" });
            self.value(Format::Names(&names::UNIQUE), property.name);
            self.text.push("=");
            let format = match look_up(ANSWERS, property.name) {
                Some(Answer::Elements(element)) => element.format,
                _ => Format::Unsigned,
            };
            match property.values[..] {
                [value] => self.value(format, value),
                _ => self.array(format, property.values.iter().copied()),
            }
        }
        self.text.push(if properties.is_whole { "}" } else { ", ...}" });
    }

    fn answer(&mut self, query: u64, answer: &[u8]) {
        let string = answer.strip_suffix(b"\0");
        let looks_like_text = |string: &[u8]| string.len() > 8 && string.iter().all(|byte| *byte >= b'\t');
        match (look_up(ANSWERS, query), string, integer(answer)) {
            (Some(Answer::Elements(Element { size, format })), _, whole) => match whole {
                Some(value) if answer.len() == size => self.value(format, value),
                _ => self.array(format, answer.chunks_exact(size).map(|bytes| integer(bytes).unwrap_or(0))),
            },
            (Some(Answer::Text), Some(string), _) => self.string(Some(string)),
            (.., Some(number)) => self.text.number(number),
            (_, Some(string), _) if looks_like_text(string) => self.string(Some(string)),
            _ => self.raw_bytes(answer),
        }
    }

    /// A value whose type only the program knows: a handle, a small integer, or else its bits, as for a float.
    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        const SMALL: i64 = 1 << 23;
        let Some(value) = integer(bytes) else { return self.raw_bytes(bytes) };
        let signed = if bytes.len() == 4 { i64::from(value as i32) } else { value as i64 };
        if (-SMALL..SMALL).contains(&signed) && !(bytes.len() == POINTER && self.objects.find(value as usize).is_some())
        {
            self.text.signed(signed);
        } else if bytes.len() == POINTER {
            self.handle(value);
        } else {
            self.text.hex(value);
        }
    }

    /// In the order of memory.
    fn raw_bytes(&mut self, bytes: &[u8]) {
        self.text.push("<");
        for (place, &byte) in bytes.iter().take(LONGEST_BYTES).enumerate() {
            self.text.push(if place > 0 && place % 4 == 0 { " " } else { "" });
            self.text.hex_digits(byte.into(), 2);
        }
        self.text.push(if bytes.len() > LONGEST_BYTES { " ...>" } else { ">" });
    }
}
