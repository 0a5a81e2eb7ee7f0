//! A file for state that outgrows the plugin's memory. A step's instances share it and only add to it, so a
//! position stays good in `drain` pieces and snapshots.

use crate::Result;
use crate::bindings::host::spill as host;

/// The bytes of state that this instance should hold before it spills.
pub fn budget() -> Result<u32> {
    Ok(host::budget()?)
}

/// Adds 1 byte to 64 MiB, and returns their position.
pub fn append(bytes: &[u8]) -> Result<u64> {
    Ok(host::append(bytes)?)
}

/// Returns exactly `length` bytes.
pub fn read(position: u64, length: u32) -> Result<Vec<u8>> {
    Ok(host::read(position, length)?)
}
