//! Tells the operator and later steps what is going on. `println!` goes nowhere in a plugin.

use std::fmt::Display;

use crate::bindings::host::log::{self as host, Level};
use crate::{FromValue, Result, Value, document};

pub use host::{count, progress};

/// Formats the message only if the host wants it, so `format_args!` costs nothing otherwise.
fn write(level: Level, message: impl Display) {
    if host::enabled(level) {
        host::write(level, &message.to_string());
    }
}

/// Logs a detail for the plugin's author.
pub fn debug(message: impl Display) {
    write(Level::Debug, message);
}

/// Logs something normal.
pub fn info(message: impl Display) {
    write(Level::Info, message);
}

/// Logs something doubtful.
pub fn warn(message: impl Display) {
    write(Level::Warn, message);
}

/// Logs something wrong. It does not fail the step.
pub fn error(message: impl Display) {
    write(Level::Error, message);
}

/// Sets a value for the run's report and for later steps. The last one under a name stands.
pub fn publish(name: &str, value: impl Into<Value>) -> Result<()> {
    Ok(host::publish(name, &document::encode(&value.into()))?)
}

/// What `step` has published under a name so far.
pub fn published<T: FromValue>(step: &str, name: &str) -> Result<Option<T>> {
    host::published(step, name)?.as_deref().map(T::decode).transpose()
}
