//! Remembers which ICD 1 tables are proven to have which functions, in a form that a few instructions can test.
//!
//! A table's address is hashed to a bucket, which has one bit for each slot. Start-up picks a hash under which each
//! known table has a bucket to itself, so the test costs the same however many drivers there are.

use cl_abi::SLOT_COUNT;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

pub const BUCKETS: usize = 4096;
pub const BUCKET_SHIFT: u32 = usize::BITS - BUCKETS.ilog2();
/// A bucket is spread over planes of 64 slots each, since an instruction can scale an index by eight at most.
const PLANES: usize = SLOT_COUNT.div_ceil(64);
/// 2^64 over the golden ratio, which spreads evenly spaced addresses well. Its powers are the other hashes to try.
const FIRST_MULTIPLIER: usize = (0x9E37_79B9_7F4A_7C15_u64 >> (64 - usize::BITS)) as usize | 1;
/// Nearly always enough for 150 tables. A table that shares its bucket still works, but more slowly.
const ATTEMPTS: usize = 256;

pub static MULTIPLIER: AtomicUsize = AtomicUsize::new(FIRST_MULTIPLIER);
/// Start-up does not touch it, so it lies behind the arena.
#[cfg_attr(target_os = "linux", unsafe(link_section = ".bss.zzz_proofs"))]
pub static PROOFS: [[AtomicU8; 8]; PLANES * BUCKETS] = [const { [const { AtomicU8::new(0) }; 8] }; PLANES * BUCKETS];

#[inline(always)]
fn bucket(table: usize, multiplier: usize) -> usize {
    table.wrapping_mul(multiplier) >> BUCKET_SHIFT
}

#[inline(always)]
fn byte(table: usize, slot: usize) -> Option<&'static AtomicU8> {
    PROOFS.get(slot / 64 * BUCKETS + bucket(table, MULTIPLIER.load(Relaxed)))?.get(slot % 64 / 8)
}

#[inline(always)]
pub fn has(table: usize, slot: usize) -> bool {
    byte(table, slot).is_some_and(|byte| byte.load(Relaxed) & 1 << (slot % 8) != 0)
}

/// Only for a table that has a bucket to itself.
pub fn add(table: usize, slot: usize) {
    if let Some(byte) = byte(table, slot) {
        byte.fetch_or(1 << (slot % 8), Relaxed);
    }
}

/// Picks the hash for these distinct tables, before the first proof is added. Returns the tables that share a bucket.
pub fn pick_hash(tables: &[usize]) -> Vec<usize> {
    let (multiplier, sharing) = best_multiplier(tables);
    MULTIPLIER.store(multiplier, Relaxed);
    sharing
}

fn best_multiplier(tables: &[usize]) -> (usize, Vec<usize>) {
    let mut multiplier = FIRST_MULTIPLIER;
    let mut best = (multiplier, sharing_a_bucket(tables, multiplier));
    for _ in 1..ATTEMPTS {
        if best.1.is_empty() {
            break;
        }
        multiplier = multiplier.wrapping_mul(FIRST_MULTIPLIER);
        let sharing = sharing_a_bucket(tables, multiplier);
        if sharing.len() < best.1.len() {
            best = (multiplier, sharing);
        }
    }
    best
}

fn sharing_a_bucket(tables: &[usize], multiplier: usize) -> Vec<usize> {
    if tables.len() < 2 {
        return Vec::new();
    }
    let mut counts = vec![0u8; BUCKETS];
    for &table in tables {
        if let Some(count) = counts.get_mut(bucket(table, multiplier)) {
            *count = count.saturating_add(1);
        }
    }
    tables.iter().copied().filter(|&table| counts.get(bucket(table, multiplier)) != Some(&1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scattered as the tables of real libraries are.
    fn tables(count: usize) -> Vec<usize> {
        (1..=count).map(|number| 0x1000_0000 + number * number * 0x1238).collect()
    }

    #[test]
    fn a_hundred_tables_get_a_bucket_each() {
        let tables = tables(100);
        let (multiplier, sharing) = best_multiplier(&tables);
        let buckets: std::collections::BTreeSet<_> = tables.iter().map(|&table| bucket(table, multiplier)).collect();
        assert_eq!((buckets.len(), sharing.len()), (100, 0));
    }

    #[test]
    fn tables_that_share_a_bucket_are_all_named() {
        let tables = tables(500);
        let (multiplier, sharing) = best_multiplier(&tables);
        assert!(!sharing.is_empty());
        for &table in &tables {
            let mates = tables.iter().filter(|&&other| bucket(other, multiplier) == bucket(table, multiplier));
            assert_eq!(sharing.contains(&table), mates.count() > 1);
        }
    }

    #[test]
    fn a_proof_holds_for_one_slot_of_one_table() {
        add(0x1000, 70);
        assert_eq!((0..SLOT_COUNT).filter(|&slot| has(0x1000, slot)).collect::<Vec<_>>(), [70]);
        assert!(!has(0x2000, 70));
    }
}
