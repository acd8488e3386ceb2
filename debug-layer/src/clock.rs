//! The host's clock. On x86-64 it is the processor's counter, which costs half as much to read as the system's clock.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// The binary places of [`Clock::tick`].
const FRACTION_BITS: u32 = 32;
/// Long enough to find the counter's rate to about one part in 20,000.
const CALIBRATION: Duration = Duration::from_millis(2);

struct Clock {
    origin: Instant,
    /// The counter at the origin, if the counter is in use.
    first_count: Option<u64>,
    /// The nanoseconds in a tick, as a fixed-point number.
    tick: u64,
}

static CLOCK: OnceLock<Clock> = OnceLock::new();

pub fn start() {
    CLOCK.get_or_init(|| {
        if !counter::is_steady() {
            return Clock { origin: Instant::now(), first_count: None, tick: 1 << FRACTION_BITS };
        }
        let (origin, first_count) = read_both();
        std::thread::sleep(CALIBRATION);
        let (later, later_count) = read_both();
        let ticks = later_count.wrapping_sub(first_count).max(1);
        let tick = ((later - origin).as_nanos() << FRACTION_BITS) / u128::from(ticks);
        Clock { origin, first_count: Some(first_count), tick: tick as u64 }
    });
}

/// Both clocks at one moment. Of several tries, it takes the one that was least interrupted.
fn read_both() -> (Instant, u64) {
    let read = |_| {
        let (before, instant, after) = (counter::read(), Instant::now(), counter::read());
        (after.wrapping_sub(before), instant, before)
    };
    let best = (0..8).map(read).min_by_key(|(gap, ..)| *gap);
    let (gap, instant, before) = best.unwrap_or_else(|| read(0));
    (instant, before.wrapping_add(gap / 2))
}

/// Ticks since the start.
#[inline(always)]
pub fn now() -> u64 {
    match CLOCK.get() {
        Some(Clock { first_count: Some(first), .. }) => counter::read().saturating_sub(*first),
        Some(clock) => clock.origin.elapsed().as_nanos() as u64,
        None => 0,
    }
}

#[inline(always)]
pub fn nanoseconds(ticks: u64) -> u64 {
    let tick = CLOCK.get().map_or(0, |clock| clock.tick);
    ((u128::from(ticks) * u128::from(tick)) >> FRACTION_BITS) as u64
}

#[cfg(target_arch = "x86_64")]
mod counter {
    use std::arch::x86_64::{__cpuid, _rdtsc};

    /// Whether the counter keeps one rate in every power state.
    #[allow(unused_unsafe, reason = "CPUID needs no unsafe block on newer Rust")]
    pub fn is_steady() -> bool {
        const POWER_LEAF: u32 = 0x8000_0007;
        const INVARIANT: u32 = 1 << 8;
        // SAFETY: every x86-64 processor has CPUID.
        unsafe { __cpuid(0x8000_0000).eax >= POWER_LEAF && __cpuid(POWER_LEAF).edx & INVARIANT != 0 }
    }

    #[inline(always)]
    pub fn read() -> u64 {
        // SAFETY: every x86-64 processor has RDTSC.
        unsafe { _rdtsc() }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod counter {
    pub fn is_steady() -> bool {
        false
    }

    pub fn read() -> u64 {
        0
    }
}
