//! Compares two results of one argument, by its type.

use crate::layout::{Field, Kind, Layout};
use crate::protocol::Difference;
use captures::Image;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, fmt, str::FromStr};

/// How far two floats may lie apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    /// As a part of the larger. The default depends on the type.
    relative: Option<f64>,
    /// The default is `relative` times the argument's median magnitude, since a sum that cancels keeps the rounding
    /// errors of its larger terms.
    absolute: Option<f64>,
}

impl FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| {
            let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
            number.ok_or("expected a number that is not negative, as in 1e-3, or two, as in 1e-3,1e-6")
        };
        Ok(match text.split_once(',') {
            Some((relative, absolute)) => {
                Tolerance { relative: Some(number(relative)?), absolute: Some(number(absolute)?) }
            }
            None => Tolerance { relative: Some(number(text)?), absolute: None },
        })
    }
}

/// As `--tolerance` takes it.
impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let numbers: Vec<_> = self.relative.iter().chain(&self.absolute).map(|number| format!("{number:e}")).collect();
        f.write_str(&numbers.join(","))
    }
}

impl Tolerance {
    fn admits(&self, field: &Field, [one, other]: [&[u8]; 2], median: f64) -> bool {
        match field.kind {
            Kind::Float => {
                let (default, least_normal) = match field.size {
                    2 => (1e-2, 2f64.powi(-14)),
                    4 => (1e-4, f32::MIN_POSITIVE.into()),
                    _ => (1e-10, f64::MIN_POSITIVE),
                };
                let relative = self.relative.unwrap_or(default);
                // A device may flush what is smaller to zero.
                let floor = if relative > 0.0 { least_normal } else { 0.0 };
                let absolute = self.absolute.unwrap_or(floor.max(relative * median));
                let (one, other) = (field.float(one), field.float(other));
                if !one.is_finite() || !other.is_finite() {
                    return one == other || (one.is_nan() && other.is_nan());
                }
                (one - other).abs() <= absolute.max(relative * one.abs().max(other.abs()))
            }
            Kind::Level { .. } => {
                let steps = self.relative.map_or(1.0, |relative| (relative * 256f64.powi(field.size as i32)).ceil());
                (field.integer(one) - field.integer(other)).abs() as f64 <= steps
            }
            _ => false,
        }
    }
}

/// One argument, as elements.
pub struct View {
    pub argument: usize,
    pub layout: Layout,
    pub image: Option<Image>,
}

impl View {
    /// With no tolerance, any bit of a field counts.
    pub fn difference(&self, one: &[u8], other: &[u8], tolerance: Option<Tolerance>) -> Option<Difference> {
        let size = self.layout.size;
        let medians: Vec<_> = self.layout.fields.iter().map(|it| tolerance.map(|_| median(it, size, one))).collect();
        let (mut found, mut lanes) = (None, BTreeSet::new());
        for (element, (a, b)) in one.chunks(size).zip(other.chunks(size)).enumerate().filter(|(_, (a, b))| a != b) {
            let differs = |(field, median): (&Field, &Option<f64>)| {
                let is_admitted =
                    || tolerance.zip(*median).is_some_and(|(it, median)| it.admits(field, [a, b], median));
                field.offset + field.size <= a.len() && field.bits(a) != field.bits(b) && !is_admitted()
            };
            let fields = self.layout.fields.iter().zip(&medians);
            let Some(lane) = fields.clone().position(differs) else { continue };
            lanes.extend([Some(lane), fields.clone().rposition(differs)]);
            let difference = found.get_or_insert_with(|| Difference {
                argument: self.argument,
                element,
                place: self.place(element, lane),
                values: [a, b].map(|bytes| self.layout.fields[lane].show(bytes)),
                count: 0,
                total: one.len().div_ceil(size),
                is_in_one_field: false,
            });
            difference.count += 1;
            difference.is_in_one_field = self.layout.is_structure && lanes.len() == 1;
        }
        found
    }

    fn place(&self, element: usize, lane: usize) -> String {
        let whole = match self.image.map(|image| image.region) {
            Some([_, 1, 1]) => format!("pixel {element}"),
            Some([width, _, 1]) => format!("pixel ({}, {})", element % width, element / width),
            Some([width, height, _]) => {
                format!("pixel ({}, {}, {})", element % width, element / width % height, element / width / height)
            }
            None if self.layout.is_known() => format!("element {element}"),
            None => format!("the value at byte {}", element * self.layout.size),
        };
        match self.layout.fields.len() {
            1 => whole,
            _ if self.image.is_some() => format!("channel {lane} of {whole}"),
            _ if !self.layout.is_structure => format!("component {lane} of {whole}"),
            _ => format!("the field at byte {} of {whole}", self.layout.fields[lane].offset),
        }
    }

    /// Whether both have the same elements in some order, with floats equal within the tolerance.
    pub fn is_permutation(&self, one: &[u8], other: &[u8], tolerance: Tolerance) -> bool {
        let sorted = |bytes: &[u8]| {
            let mut elements: Vec<_> = bytes.chunks_exact(self.layout.size).collect();
            let fields = &self.layout.fields;
            elements.sort_by(|a, b| fields.iter().map(|it| it.bits(a)).cmp(fields.iter().map(|it| it.bits(b))));
            elements.concat()
        };
        self.difference(&sorted(one), &sorted(other), Some(tolerance)).is_none()
    }
}

/// Of the magnitudes of a field that are finite and not zero, in a sample of the elements.
fn median(field: &Field, size: usize, bytes: &[u8]) -> f64 {
    if field.kind != Kind::Float {
        return 0.0;
    }
    let sample = bytes.chunks_exact(size).step_by((bytes.len() / size / 10_000) | 1);
    let mut magnitudes: Vec<_> = sample.map(|it| field.float(it).abs()).filter(|it| it.is_normal()).collect();
    magnitudes.sort_by(f64::total_cmp);
    magnitudes.get(magnitudes.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

/// FNV-1a, which the exported C file computes too.
pub fn checksum(bytes: &[u8]) -> u32 {
    bytes.iter().fold(2_166_136_261, |sum, &byte| (sum ^ u32::from(byte)).wrapping_mul(16_777_619))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(name: &str) -> View {
        View { argument: 0, layout: Layout::of_built_in(name).unwrap(), image: None }
    }

    fn bytes(floats: &[f32]) -> Vec<u8> {
        floats.iter().flat_map(|float| float.to_le_bytes()).collect()
    }

    fn first(one: &[f32], other: &[f32], tolerance: &str) -> Option<usize> {
        let tolerance = Some(tolerance.parse().unwrap_or_default());
        view("float").difference(&bytes(one), &bytes(other), tolerance).map(|difference| difference.element)
    }

    #[test]
    fn rounding_is_admitted_until_the_user_says_otherwise() {
        let (one, other) = ([100.0, 1e-6, 50.0, f32::NAN], [100.001, -1e-6, 50.0, -f32::NAN]);
        assert_eq!(first(&one, &other, "default"), None);
        assert_eq!(first(&one, &other, "0"), Some(0));
        assert_eq!(first(&one, &other, "1e-3,1e-9"), Some(1));
    }

    #[test]
    fn an_outlier_or_an_infinity_hides_nothing() {
        assert_eq!(first(&[1e30, 1.0, 1.0], &[1e30, 1.0, 1.1], "default"), Some(2));
        assert_eq!(first(&[f32::INFINITY], &[1.0], "default"), Some(0));
        assert_eq!(first(&[1.0], &[f32::NAN], "1e9"), Some(0));
    }

    #[test]
    fn padding_is_not_compared() {
        let (one, other) = (bytes(&[1., 2., 3., 0., 4., 5., 6., 0.]), bytes(&[1., 2., 3., 9., 4., 7., 6., 9.]));
        let found = view("float3").difference(&one, &other, None).unwrap();
        assert_eq!((&*found.place, found.count, found.total), ("component 1 of element 1", 1, 2));
        assert_eq!(found.values, ["5.0", "7.0"]);
    }

    #[test]
    fn another_order_is_a_permutation_and_another_value_is_not() {
        let is_permutation = |other: &[u8]| view("uchar").is_permutation(&[1, 2, 3], other, Tolerance::default());
        assert_eq!([is_permutation(&[3, 1, 2]), is_permutation(&[3, 1, 1])], [true, false]);
    }
}
