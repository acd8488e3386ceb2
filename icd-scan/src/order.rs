//! The order in which programs see the platforms.

use std::cmp::Reverse;

/// What the user has said about a driver's place. Lower comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// The first `select` pattern that names it.
    pub selection: usize,
    /// Drivers in `OCL_ICD_FILENAMES` stay in front, as listed.
    pub is_sortable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeviceCounts {
    pub gpus: usize,
    pub cpus: usize,
    pub all: usize,
}

/// Orders platforms, given in the order of discovery. Counting starts a platform's devices, so `count` is called only
/// where it decides something.
pub fn arrange<T: Copy>(
    platforms: &[T],
    by_devices: bool,
    rank: impl Fn(T) -> Rank,
    mut count: impl FnMut(T) -> DeviceCounts,
) -> Vec<T> {
    let mut keys: Vec<_> =
        platforms.iter().enumerate().map(|(at, &p)| (rank(p), Reverse(DeviceCounts::default()), at)).collect();
    keys.sort_unstable();
    for tied in keys.chunk_by_mut(|a, b| a.0 == b.0).filter(|tied| by_devices && tied.len() > 1) {
        for (_, counts, at) in tied.iter_mut().filter(|(rank, ..)| rank.is_sortable) {
            *counts = Reverse(platforms.get(*at).map(|&platform| count(platform)).unwrap_or_default());
        }
        tied.sort_unstable();
    }
    keys.iter().filter_map(|(.., at)| platforms.get(*at).copied()).collect()
}
