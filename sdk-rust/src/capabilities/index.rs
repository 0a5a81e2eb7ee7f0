//! Rows of bytes that the host keeps, for a step that must hold more than fits in its memory.

use super::items::{pack, pack_pairs};
use crate::Result;
use crate::bindings::host::index as host;

pub use super::items::Found;

/// Numbered rows, found by number or by key, which spill to disk. Dropping it frees them.
#[derive(Debug)]
pub struct Index(u32);

impl Index {
    /// An empty index.
    pub fn create() -> Result<Self> {
        Ok(Self(host::create()?))
    }

    /// Adds a row for each value, and returns the number of the first. Rows count from 0.
    pub fn append(&mut self, values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<u32> {
        Ok(host::append(self.0, &pack(values))?)
    }

    /// Sets the value of each key in turn. A new key gets the next row; a known one keeps its row.
    pub fn put(&mut self, entries: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) -> Result<()> {
        let (keys, values) = pack_pairs(entries);
        Ok(host::put(self.0, &keys, &values)?)
    }

    /// The values of these rows.
    pub fn get_by_row(&self, rows: &[u32]) -> Result<Found> {
        Ok(Found(host::get_by_row(self.0, rows)?))
    }

    /// The values of these keys.
    pub fn get_by_key(&self, keys: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Found> {
        Ok(Found(host::get_by_key(self.0, &pack(keys))?))
    }

    /// The number of rows.
    pub fn rows(&self) -> Result<u32> {
        Ok(host::rows(self.0)?)
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        // It fails only if the host has freed the index already.
        host::destroy(self.0).ok();
    }
}
