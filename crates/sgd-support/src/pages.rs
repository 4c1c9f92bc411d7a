//! The machine's memory: its size, and huge pages for large buffers.

/// Asks Linux to back a large buffer with pages of 2 MiB. Filling it then takes a five-hundredth of
/// the page faults, which are otherwise a sixth of the time to read a table.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a system call")]
pub fn prefer_huge<T>(buffer: &Vec<T>) {
    const LEAST_BYTES: usize = 8 << 20;
    let bytes = buffer.capacity() * size_of::<T>();
    if bytes < LEAST_BYTES {
        return;
    }
    // From the start of its first page, so that the allocator's mapping stays one and can grow.
    let before = buffer.as_ptr().addr() % rustix::param::page_size();
    let start = buffer.as_ptr().wrapping_byte_sub(before).cast_mut().cast();
    // SAFETY: the range is mapped, since each of its pages holds part of the buffer, and this advice
    // changes no byte in it. If it is refused, the pages stay small.
    _ = unsafe { rustix::mm::madvise(start, before + bytes, rustix::mm::Advice::LinuxHugepage) };
}

/// Other systems choose their pages by themselves.
#[cfg(not(target_os = "linux"))]
pub fn prefer_huge<T>(_: &Vec<T>) {}

/// The bytes of this machine's memory, where that is known.
pub fn memory() -> Option<f64> {
    #[cfg(target_os = "linux")]
    return Some(rustix::system::sysinfo())
        .map(|about| about.totalram as f64 * f64::from(about.mem_unit));
    #[cfg(not(target_os = "linux"))]
    None
}
