//! Reads memory that others point at, without faulting.

const WORD: usize = size_of::<usize>();
/// Every system's page size is a multiple of this.
const PAGE: usize = 4096;

pub fn read_word(address: usize) -> Option<usize> {
    read_words(address, 1).pop()
}

/// Up to `count` words, as far as the memory is readable.
pub fn read_words(start: usize, count: usize) -> Vec<usize> {
    let addresses = (start..usize::MAX).step_by(WORD).take(if start % WORD == 0 && start >= PAGE { count } else { 0 });
    let readable =
        addresses.take_while(|&address| (address != start && address % PAGE != 0) || super::is_readable(address));
    let mut words = Vec::with_capacity(count);
    // SAFETY: the word is aligned and its page is readable. It may lie past the owner's object, hence volatile.
    words.extend(readable.map(|address| unsafe { (address as *const usize).read_volatile() }));
    words
}
