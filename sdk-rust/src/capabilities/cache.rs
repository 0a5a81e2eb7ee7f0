//! Named caches that the instances of a plugin share, and no other plugin sees. They need no grant.

use std::time::Duration;

use super::items::{pack, pack_pairs};
use crate::Result;
use crate::bindings::host::cache as host;

pub use super::items::Found;
pub use host::Scope;

/// Bytes by key. The host may drop any entry to stay within bounds.
#[derive(Debug)]
pub struct Cache(u32);

/// The answer to [`Cache::claim`].
#[derive(Clone, Debug)]
pub struct Claimed {
    /// The values that were there.
    pub found: Found,
    /// For each key, whether it is now the caller's to fetch and `put`. A key that is neither found nor
    /// the caller's is being fetched by another instance, and `get` waits for it.
    pub yours: Vec<bool>,
}

impl Cache {
    /// Opens a cache, which starts empty.
    pub fn open(name: &str, scope: Scope) -> Result<Self> {
        Ok(Self(host::open(name, scope)?))
    }

    /// Gives up the caller's own claims, then waits until none of these keys is claimed.
    pub fn get(&self, keys: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Found> {
        Ok(Found(host::get(self.0, &pack(keys))?))
    }

    /// Claims the keys that are absent, so that only one instance fetches each. It never waits.
    pub fn claim(&self, keys: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Claimed> {
        let host::Claimed { found, yours } = host::claim(self.0, &pack(keys))?;
        Ok(Claimed { found: Found(found), yours: yours.into_iter().map(|flag| flag != 0).collect() })
    }

    /// Stores keys and values. Without a lifetime they stay until the host drops them.
    pub fn put(
        &self,
        entries: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
        lifetime: Option<Duration>,
    ) -> Result<()> {
        let (keys, values) = pack_pairs(entries);
        let milliseconds = lifetime.map_or(0, |lifetime| lifetime.as_millis().clamp(1, u64::MAX.into()) as u64);
        Ok(host::put(self.0, &keys, &values, milliseconds)?)
    }

    /// Removes entries.
    pub fn delete(&self, keys: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        Ok(host::delete(self.0, &pack(keys))?)
    }

    /// Removes every entry, for all instances.
    pub fn destroy(&self) -> Result<()> {
        Ok(host::destroy(self.0)?)
    }
}
