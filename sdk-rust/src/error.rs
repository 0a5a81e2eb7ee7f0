use std::{fmt, io};

use crate::bindings::host::capability::{Reason, Refusal};
use crate::bindings::host::types::Failure;

/// The result of anything that a plugin does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Severity {
    Row,
    Retryable,
    Fatal,
    /// Something is wrong with this property. From `configure`, it becomes an issue.
    Property(String),
}

/// A failure with a stable code such as `bad-url`, and a sentence that says what to do next.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(pub(crate) Box<Details>);

/// Boxed, so that a `Result` in a loop over rows stays as small as a pointer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Details {
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub column: Option<String>,
}

impl Error {
    #[cold]
    fn new(severity: Severity, code: &str, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { severity, code: code.into(), message: message.to_string(), column: None }))
    }

    /// One row is at fault. In [`Reply::each_row`](crate::Reply::each_row) and in a function, this
    /// rejects the row and the rest go on.
    pub fn row(code: &str, message: impl fmt::Display) -> Self {
        Self::new(Severity::Row, code, message)
    }

    /// The call changed nothing and may succeed later, so the host repeats it.
    pub fn retryable(code: &str, message: impl fmt::Display) -> Self {
        Self::new(Severity::Retryable, code, message)
    }

    /// The step cannot go on.
    pub fn fatal(code: &str, message: impl fmt::Display) -> Self {
        Self::new(Severity::Fatal, code, message)
    }

    /// A property is at fault. From `configure`, this is shown at that property.
    pub fn property(name: &str, code: &str, message: impl fmt::Display) -> Self {
        Self::new(Severity::Property(name.into()), code, message)
    }

    /// Names the column at fault in a rejected row.
    pub fn column(mut self, name: &str) -> Self {
        self.0.column = Some(name.into());
        self
    }

    /// The stable name. A capability refuses with `denied`, `invalid`, `missing`, `limit`,
    /// `unavailable` or `failed`.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// The sentence for the user.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn is_row(&self) -> bool {
        self.0.severity == Severity::Row
    }

    pub(crate) fn bad_document(what: impl fmt::Display) -> Self {
        Self::fatal("bad-document", format_args!("A document is not as the contract says: {what}."))
    }

    pub(crate) fn unsupported(call: &str) -> Self {
        Self::fatal(
            "unsupported",
            format_args!("The plugin asked for a way of working that needs `{call}`. Implement it."),
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.message())
    }
}

impl std::error::Error for Error {}

impl From<Refusal> for Error {
    fn from(Refusal { reason, message }: Refusal) -> Self {
        match reason {
            Reason::Denied => Self::fatal("denied", message),
            Reason::Invalid => Self::fatal("invalid", message),
            Reason::Missing => Self::fatal("missing", message),
            Reason::Limit => Self::fatal("limit", message),
            Reason::Unavailable => Self::retryable("unavailable", message),
            Reason::Failed => Self::fatal("failed", message),
        }
    }
}

impl From<io::Error> for Error {
    /// A refusal that passed through `std::io` comes back with its own code.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::fatal("io", error))
    }
}

impl From<Error> for Failure {
    fn from(Error(details): Error) -> Self {
        Self { retryable: details.severity == Severity::Retryable, code: details.code, message: details.message }
    }
}

impl From<Failure> for Error {
    fn from(Failure { code, message, retryable }: Failure) -> Self {
        Self::new(if retryable { Severity::Retryable } else { Severity::Fatal }, &code, message)
    }
}
