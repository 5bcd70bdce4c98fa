//! The engine's errors.

use std::fmt;

/// Why a call failed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// Bad input. The text says what was wanted and what came; the dispatcher adds the op's name.
    Invalid(String),
    /// A size or a value was needed that a dry run does not have.
    Unknown,
    /// The system refused so many bytes.
    OutOfMemory(usize),
    /// The call is sound, but what it acts on is closed or has no value yet.
    State(String),
    /// A node lacks the output that was asked for.
    Range(String),
    /// The engine lacks an op or a gradient.
    Unsupported(String),
    /// The host has asked the thread to stop.
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid(text)
            | Self::State(text)
            | Self::Range(text)
            | Self::Unsupported(text) => f.write_str(text),
            Self::Unknown => f.write_str("a size or a value is needed that is not known"),
            Self::Interrupted => f.write_str("the run was ended by an interrupt of its thread"),
            Self::OutOfMemory(bytes) => write!(f, "cannot allocate {bytes} bytes of native memory"),
        }
    }
}

impl std::error::Error for Error {}

impl Error {
    /// Says, in front of the text of bad input, where it was met.
    #[cold]
    pub fn within(self, place: impl fmt::Display) -> Self {
        match self {
            Self::Invalid(text) => Self::Invalid(format!("{place}: {text}")),
            other => other,
        }
    }
}

/// Makes an [`Error::Invalid`] from a format string.
#[macro_export]
macro_rules! invalid {
    ($($text:tt)+) => { $crate::Error::Invalid(format!($($text)+)) };
}

/// Returns an [`Error::Invalid`].
#[macro_export]
macro_rules! bail {
    ($($text:tt)+) => { return Err($crate::invalid!($($text)+)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($text:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($($text)+)
        }
    };
}
