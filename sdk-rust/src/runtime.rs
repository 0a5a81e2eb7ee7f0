//! Tells the host why the plugin is about to trap. The only `unsafe` code of the SDK is here.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::bindings::host::log;

pub(crate) fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload().downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.payload().downcast_ref::<&str>().copied()).unwrap_or("panicked");
        match panic.location() {
            Some(place) => log::abort(&format!("{message} ({place})")),
            None => log::abort(message),
        }
    }));
}

/// The system's allocator, which on its own would trap without a word at the memory limit.
/// It aligns every block to 8 bytes, which lets columns be borrowed from a batch as slices.
struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

fn reported(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        // The host knows these exact words, and names the limit to raise.
        log::abort("out of memory");
    }
    block
}

// SAFETY: every call goes to `System` with its arguments and result unchanged.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        reported(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        reported(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        reported(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
