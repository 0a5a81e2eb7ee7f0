//! Requests to the origins under the grant's `http`. In a preview, only GET and HEAD.

use std::time::Duration;

use crate::bindings::host::http::{self as host, Options, Place};
use crate::{Error, Result};

pub use host::Method;

/// The host traps when more are queued.
const MOST_QUEUED: usize = 1024;
const MOST_QUEUED_BYTES: usize = 32 << 20;

pub(crate) fn method_name(method: Method) -> &'static str {
    match method {
        Method::Get => "GET",
        Method::Head => "HEAD",
        Method::Post => "POST",
        Method::Put => "PUT",
        Method::Patch => "PATCH",
        Method::Delete => "DELETE",
    }
}

/// An HTTP request in the making.
#[derive(Clone, Debug)]
#[must_use = "nothing is sent until `send` or `send_all`"]
pub struct Call {
    method: Method,
    url: String,
    body: Vec<u8>,
    options: Options,
    /// Each with its name, its value or a secret's prefix, and that secret's setting.
    additions: Vec<(Place, String, String, Option<String>)>,
}

/// Starts a GET.
pub fn get(url: &str) -> Call {
    Call::new(Method::Get, url)
}

/// Starts a POST.
pub fn post(url: &str, body: impl Into<Vec<u8>>) -> Call {
    Call::new(Method::Post, url).body(body)
}

/// Sends many requests at a time, at the grant's rate, and answers in their order.
pub fn send_all(calls: &[Call]) -> Vec<Result<Response>> {
    let (mut answers, mut bytes) = (Vec::new(), 0);
    for (index, call) in calls.iter().enumerate() {
        call.queue();
        bytes += call.body.len();
        let next_fits = calls.get(index + 1).is_some_and(|next| bytes + next.body.len() <= MOST_QUEUED_BYTES);
        if !next_fits || index + 1 - answers.len() == MOST_QUEUED {
            answers.extend(host::send().into_iter().map(|answer| Ok(answer?.into())));
            bytes = 0;
        }
    }
    answers
}

impl Call {
    /// Starts a request with any method.
    pub fn new(method: Method, url: &str) -> Self {
        let options = Options { connect_timeout: 0, read_timeout: 0, retries: 0, repeatable: false };
        Self { method, url: url.into(), body: Vec::new(), options, additions: Vec::new() }
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Adds a header.
    pub fn header(self, name: &str, value: &str) -> Self {
        self.with(Place::Header, name, value, None)
    }

    /// Adds a query parameter, which the host escapes.
    pub fn query(self, name: &str, value: &str) -> Self {
        self.with(Place::Query, name, value, None)
    }

    /// Adds a header of `prefix` and then a secret setting, which the plugin never sees.
    pub fn secret_header(self, name: &str, prefix: &str, setting: &str) -> Self {
        self.with(Place::Header, name, prefix, Some(setting))
    }

    /// Adds a secret setting as a query parameter.
    pub fn secret_query(self, name: &str, setting: &str) -> Self {
        self.with(Place::Query, name, "", Some(setting))
    }

    /// How long to wait for the connection, and for each part of the response.
    pub fn timeouts(mut self, connect: Duration, read: Duration) -> Self {
        let milliseconds = |time: Duration| time.as_millis().clamp(1, u32::MAX.into()) as u32;
        (self.options.connect_timeout, self.options.read_timeout) = (milliseconds(connect), milliseconds(read));
        self
    }

    /// How often the host tries again after a failed connection or a status of 429, 502, 503 or 504.
    pub fn retries(mut self, retries: u8) -> Self {
        self.options.retries = retries;
        self
    }

    /// The receiver can spot a repeat. Without this, no POST or PATCH is sent twice.
    pub fn repeatable(mut self) -> Self {
        self.options.repeatable = true;
        self
    }

    /// Sends it and waits. Any status is a response; see [`Response::success`].
    pub fn send(self) -> Result<Response> {
        send_all(&[self]).remove(0)
    }

    fn with(mut self, place: Place, name: &str, value: &str, setting: Option<&str>) -> Self {
        self.additions.push((place, name.into(), value.into(), setting.map(String::from)));
        self
    }

    fn queue(&self) {
        host::queue(self.method, &self.url, &self.body, self.options);
        for (place, name, value, setting) in &self.additions {
            match setting {
                Some(setting) => host::add_secret(*place, name, value, setting),
                None => host::add(*place, name, value),
            }
        }
    }
}

/// What a server answered, after redirects and decompression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names, in lower case, and values.
    pub headers: Vec<(String, String)>,
    /// The whole body.
    pub body: Vec<u8>,
}

impl Response {
    /// The first header with this name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body as text.
    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.body).map_err(|_| Error::fatal("bad-response", "The server's answer is not UTF-8 text."))
    }

    /// The response if its status is from 200 to 299, and otherwise an error with code `http-status`.
    pub fn success(self) -> Result<Self> {
        match self.status {
            200..300 => Ok(self),
            status => Err(Error::fatal("http-status", format_args!("The server answered with status {status}."))),
        }
    }
}

impl From<host::Response> for Response {
    fn from(host::Response { status, headers, body }: host::Response) -> Self {
        Self { status, headers: headers.into_iter().map(|pair| (pair.name, pair.value)).collect(), body }
    }
}
