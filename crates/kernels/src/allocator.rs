//! An allocator that keeps large buffers. The system's unmaps each as soon as it is freed, and the
//! next layer then pays a fault for every page.

pub use mimalloc::MiMalloc;

/// Makes [`MiMalloc`] hold on to freed memory for a minute. Its own second is shorter than the
/// time after which training needs the same buffers again.
pub fn keep_freed_memory() {
    // SAFETY: it stores a number in mimalloc's table of options, under a key that mimalloc names.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 60_000) };
}
