//! Finds a handle's record with no lock. Records hang in chains that only grow, one for each hash of an address.

use super::object::{Object, Origin, Standing};
use crate::model::Kind;
use crate::sync::{Link, keep, lock};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const CHAIN_BITS: u32 = 16;
const CHAINS: usize = 1 << CHAIN_BITS;
/// A chain remembers this many dead handles, and then reuses their records. That bounds the memory for a driver that
/// never reuses an address.
const DEAD_PER_CHAIN: usize = 2;
const LOCKS: usize = 64;

pub struct Objects {
    chains: &'static [Link<Object>],
    /// Each guards changes to some of the chains.
    locks: [Mutex<()>; LOCKS],
    counts: [AtomicUsize; Kind::ALL.len()],
    /// The counts when this process was forked.
    inherited: [usize; Kind::ALL.len()],
    /// The program has the address of a function that the layer does not wrap, which might make objects.
    has_unseen_makers: &'static AtomicBool,
}

#[inline(always)]
fn chain_index(address: usize) -> usize {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    ((address as u64).wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - CHAIN_BITS)) as usize
}

#[inline(always)]
fn chain(head: Option<&Link<Object>>) -> impl Iterator<Item = &'static Object> + use<> {
    std::iter::successors(head.and_then(Link::get), |object| object.next.get())
}

impl Objects {
    pub fn new(has_unseen_makers: &'static AtomicBool) -> Self {
        Objects {
            chains: std::iter::repeat_with(Link::empty).take(CHAINS).collect::<Vec<_>>().leak(),
            locks: [const { Mutex::new(()) }; LOCKS],
            counts: Default::default(),
            inherited: Default::default(),
            has_unseen_makers,
        }
    }

    /// The same records for a forked child, with locks that no thread holds.
    pub fn inherit(&self) -> Self {
        let inherited = self.counts.each_ref().map(|count| count.load(Relaxed));
        Objects {
            locks: [const { Mutex::new(()) }; LOCKS],
            counts: inherited.map(AtomicUsize::new),
            inherited,
            ..*self
        }
    }

    pub fn is_inherited(&self, object: &Object) -> bool {
        self.inherited.get(object.kind() as usize).is_some_and(|&count| object.number() <= count)
    }

    /// The record of a handle that the program passes.
    #[inline(always)]
    pub fn find(&self, address: usize) -> Option<&'static Object> {
        let object = self.record(address)?;
        if object.references() == 0 { self.unless_reborn(object) } else { Some(object) }
    }

    /// The same, if it is of that kind.
    #[inline(always)]
    pub fn find_a(&self, kind: Kind, address: usize) -> Option<&'static Object> {
        self.find(address).filter(|object| object.is(kind))
    }

    #[inline(always)]
    pub(super) fn record(&self, address: usize) -> Option<&'static Object> {
        let mut object = self.chains.get(chain_index(address))?.get()?;
        while object.address() != address {
            object = object.next.get()?;
        }
        Some(object)
    }

    /// A function that the layer does not wrap may have made a new object at a dead handle's address.
    #[cold]
    fn unless_reborn(&self, object: &'static Object) -> Option<&'static Object> {
        if self.has_unseen_makers.load(Relaxed) && object.standing() != Standing::Usable {
            let _guard = self.locks.get(chain_index(object.address()) % LOCKS).map(lock);
            if object.references() == 0 && object.may_be_alive() {
                object.set_origin(Origin::Forgotten);
            }
        }
        if object.has_origin(Origin::Forgotten) { None } else { Some(object) }
    }

    pub(super) fn forget_if_dead(&self, address: usize) {
        let _guard = self.locks.get(chain_index(address) % LOCKS).map(lock);
        if let Some(object) = self.record(address).filter(|object| object.references() == 0) {
            object.set_origin(Origin::Forgotten);
        }
    }

    /// Notes that a driver gave out a handle. Returns its record if the handle is new.
    pub(super) fn add(&self, address: usize, kind: Kind, origin: Origin) -> Option<&'static Object> {
        if address == 0 {
            return None;
        }
        let head = self.chains.get(chain_index(address))?;
        let _guard = self.locks.get(chain_index(address) % LOCKS).map(lock);
        let record = match self.record(address) {
            Some(known) if is_given_out_again(known, kind, origin) => return None,
            Some(known) => known,
            None => spare_record(head),
        };
        let number = self.counts.get(kind as usize)?.fetch_add(1, Relaxed) + 1;
        record.describe(address, kind, origin, number);
        Some(record)
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Object> {
        self.chains.iter().flat_map(|head| chain(Some(head)))
    }
}

/// Whether the handle is the object that the record already describes. If so, the record is brought up to date.
fn is_given_out_again(known: &Object, kind: Kind, origin: Origin) -> bool {
    if known.has_origin(Origin::Ambiguous) {
        return true;
    } else if known.has_origin(Origin::Forgotten) {
        return false;
    }
    let is_certainly_alive = known.references() > 0 && known.has_certain_kind();
    match (known.is(kind), origin) {
        (false, _) if is_certainly_alive => known.set_origin(Origin::Ambiguous),
        (false, _) => return false,
        // A second request for a device's default queue gives the first one, with another reference.
        (true, Origin::Made) if is_certainly_alive => known.retain(),
        (true, Origin::Made) => return false,
        (true, Origin::Permanent) if known.references() == 0 => return false,
        (true, _) => known.hand_back(),
    }
    true
}

/// Its address is zero, or a dead handle's.
fn spare_record(head: &Link<Object>) -> &'static Object {
    let dead = || chain(Some(head)).filter(|object| object.standing() != Standing::Usable);
    if let Some(oldest) = dead().min_by_key(|object| object.number()).filter(|_| dead().count() >= DEAD_PER_CHAIN) {
        return oldest;
    }
    let record = keep(Object::default());
    // No handle has this address, so no reader takes the record before it is filled.
    record.address.store(usize::MAX, Relaxed);
    record.next.set(head.get());
    head.set(Some(record));
    record
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(has_unseen_makers: bool) -> Objects {
        Objects::new(keep(AtomicBool::new(has_unseen_makers)))
    }

    #[test]
    fn a_reused_address_is_a_new_object() {
        let objects = table(false);
        let first = objects.add(64, Kind::Event, Origin::Made).unwrap().reference();
        objects.find(64).unwrap().release();
        assert!(first.is_dead());
        let second = objects.add(64, Kind::Event, Origin::Made).unwrap();
        assert!(first.is_dead() && second.standing() == Standing::Usable && second.number() == 2);
    }

    #[test]
    fn a_query_hands_a_dead_handle_back_until_its_next_last_release() {
        let objects = table(false);
        let context = objects.add(64, Kind::Context, Origin::Made).unwrap();
        context.release();
        assert!(objects.add(64, Kind::Context, Origin::Seen).is_none());
        assert!(context.standing() == Standing::HandedBack);
        context.retain();
        context.release();
        assert!(context.standing() == Standing::Dead);
    }

    #[test]
    fn records_are_bounded_when_no_address_comes_twice() {
        let objects = table(false);
        let kept = objects.add(8, Kind::Memory, Origin::Made).unwrap().reference();
        for step in 1..=5 * CHAINS {
            objects.add(64 * step, Kind::Event, Origin::Made).unwrap().release();
        }
        assert!(objects.iter().count() <= DEAD_PER_CHAIN * CHAINS + 1 && !kept.is_dead());
    }

    #[test]
    fn with_unseen_makers_only_freed_memory_is_dead() {
        let objects = table(true);
        let memory = [7usize, 0];
        for (word, is_dead) in memory.iter().zip([false, true]) {
            let address = std::ptr::from_ref(word) as usize;
            let object = objects.add(address, Kind::Memory, Origin::Made).unwrap();
            object.first_word.store(7, Relaxed);
            object.release();
            assert_eq!(objects.find(address).is_some(), is_dead);
        }
    }
}
