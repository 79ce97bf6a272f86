//! An allocator that keeps large buffers. The system's unmaps each as soon as it is freed, and the
//! next layer then pays a fault for every page.

pub use mimalloc::MiMalloc;

/// Makes [`MiMalloc`] hold on to freed memory for a minute. Left alone, it gives a large buffer
/// back at once and the rest within a second, which is before training needs them again.
pub fn keep_freed_memory() {
    use libmimalloc_sys::{
        mi_option_arena_purge_immediate_size, mi_option_purge_delay, mi_option_set,
    };

    // In milliseconds, and in KiB.
    for (option, value) in [
        (mi_option_purge_delay, 60_000),
        (mi_option_arena_purge_immediate_size, 2 << 20),
    ] {
        // SAFETY: it stores a number in mimalloc's table of options, under a key that mimalloc names.
        unsafe { mi_option_set(option, value) };
    }
}
