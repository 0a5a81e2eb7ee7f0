//! One module for each import of the contract. A component imports only what the plugin calls.

pub mod cache;
pub mod calls;
pub mod files;
pub mod http;
pub mod index;
mod items;
pub mod log;
pub mod spill;

/// The plugin's settings, which its steps share, and the host's environment.
pub mod settings {
    use crate::Result;
    use crate::bindings::host::settings as host;

    pub use host::has;

    /// A declared setting, or else its default. A secret needs a `reveal` grant: to send one, use
    /// [`secret_header`](crate::http::Call::secret_header) instead.
    pub fn get(name: &str) -> Result<Option<String>> {
        Ok(host::get(name)?)
    }

    /// An environment variable that the grant names under `env`.
    pub fn environment(name: &str) -> Result<Option<String>> {
        Ok(host::environment(name)?)
    }
}

/// The time. `std::time` has none in a plugin, and panics.
pub mod clock {
    pub use crate::bindings::host::clock::{elapsed, now};
}

/// Random bytes, fit for keys and tokens unless a test has fixed the seed.
pub mod random {
    const MOST_PER_CALL: usize = 1 << 20;

    /// Fills a buffer of any length.
    pub fn fill(buffer: &mut [u8]) {
        for chunk in buffer.chunks_mut(MOST_PER_CALL) {
            chunk.copy_from_slice(&crate::bindings::host::random::bytes(chunk.len() as u32));
        }
    }
}
