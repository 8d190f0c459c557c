//! Every way in which the engine can refuse or stop.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, PartialEq)]
pub enum Error {
    /// Input that cannot be rated, with the whole message.
    Input(String),
    /// A played row from before the last rated time.
    Late {
        row: usize,
        time: f64,
        now: f64,
    },
    /// A gap, rating or weight left the bound. `lower` names the parameter to lower.
    Diverged {
        row: usize,
        lower: String,
    },
    /// A forecast left out a value that the ratings do not know of one of its entities.
    UnknownValue {
        row: usize,
    },
    OutOfMemory,
    /// The caller's poll asked for a stop.
    Interrupted,
}

impl Error {
    pub fn input(message: impl Into<String>) -> Self {
        Self::Input(message.into())
    }
}

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl From<hashbrown::TryReserveError> for Error {
    fn from(_: hashbrown::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}
