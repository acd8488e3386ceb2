//! `stress LOADER race|cycles`: hard use of a loader, in a program of its own so that sanitizers can be built in.
//! The environment names the drivers and layers.
#![allow(clippy::undocumented_unsafe_blocks, reason = "as in the library")]

use cl_abi::{query::check, query::create, *};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Barrier, mpsc};
use std::{path::Path, thread};
use stress::{Loader, is_mapped};

const THREADS: usize = 16;
const CYCLES: usize = 2000;

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    match arguments[2].as_str() {
        "race" => race(arguments[1].as_ref()),
        "cycles" => cycles(arguments[1].as_ref()),
        other => panic!("unknown mode {other}"),
    }
}

/// Threads race to the first call, and are still calling while the process exits.
fn race(path: &Path) {
    let loader = Arc::new(Loader::open_locally(path));
    let (start, (sender, receiver)) = (Arc::new(Barrier::new(THREADS)), mpsc::channel());
    for _ in 0..THREADS {
        let (loader, start, sender) = (loader.clone(), start.clone(), sender.clone());
        thread::spawn(move || {
            start.wait();
            let names = loader.names();
            (0..50).for_each(|_| use_each_platform(&loader));
            sender.send(names.clone()).unwrap();
            loop {
                use_each_platform(&loader);
                assert_eq!(loader.names(), names);
            }
        });
    }
    let mut views: Vec<_> = receiver.iter().take(THREADS).collect();
    views.dedup();
    println!("{views:?}");
}

fn cycles(path: &Path) {
    let cycle = || {
        let loader = Loader::open_locally(path);
        use_each_platform(&loader);
        loader.close();
        assert!(!is_mapped(path), "the loader is still mapped");
    };
    let resources = || {
        let count = |folder| std::fs::read_dir(folder).unwrap().count();
        (unsafe { libc::mallinfo2() }.uordblks, count("/proc/self/fd"), count("/proc/self/task"))
    };
    // The dynamic linker's own tables take a while to settle.
    (0..CYCLES / 4).for_each(|_| cycle());
    let before = resources();
    (0..CYCLES).for_each(|_| cycle());
    let after = resources();
    // The smallest leak there is would add over 16 bytes a cycle.
    assert!(after.0 < before.0 + CYCLES && (after.1, after.2) == (before.1, before.2), "{before:?} grew to {after:?}");
    println!("{CYCLES} cycles");
}

fn use_each_platform(loader: &Loader) {
    let (cl, platforms) = (&loader.cl, loader.platforms());
    assert!(!platforms.is_empty());
    for platform in platforms {
        let device = platform.all_devices()[0].id();
        check(unsafe { (cl.clRetainDevice)(device) }).unwrap();
        // A mock never frees an object.
        if Loader::name(platform).contains("reference") {
            unsafe {
                let context =
                    create(|status| (cl.clCreateContext)(null(), 1, &device, None, null_mut(), status)).unwrap();
                let queue = create(|status| (cl.clCreateCommandQueue)(context, device, 0, status)).unwrap();
                assert_eq!(
                    [(cl.clFinish)(queue), (cl.clReleaseCommandQueue)(queue), (cl.clReleaseContext)(context)],
                    [CL_SUCCESS; 3]
                );
            }
        }
    }
}
