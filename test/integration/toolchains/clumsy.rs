//! A core module with Rust's own names and line tables, for the test of stack traces.

#[inline(never)]
fn pick<T: Copy>(values: &[T], index: usize) -> T {
    values[index]
}

#[unsafe(no_mangle)]
pub extern "C" fn run(index: usize) -> u32 {
    pick(&[1, 2, 3], index) + 1
}
