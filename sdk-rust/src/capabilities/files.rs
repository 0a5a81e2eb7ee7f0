//! Files in the folders under the grant's `read` and `write`, and files that the host lends.
//! `std::fs` reaches nothing in a plugin.

use std::io::{self, SeekFrom};

use crate::bindings::host::{capability::Refusal, files as host};
use crate::{Error, Result};

pub use host::Entry;

/// The files and folders in a folder, by name. Relative paths start at the pipeline's folder.
pub fn entries(folder: &str) -> Result<Vec<Entry>> {
    Ok(host::entries(folder)?)
}

/// A file that the host has lent, in a column or to a parser. Opening it needs no grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lent(pub(crate) u32);

impl Lent {
    /// Opens it for reading.
    pub fn open(self) -> Result<File> {
        Ok(File::at(0, host::open_lent(self.0)?))
    }
}

/// An open file, with `Read`, `Write` and `Seek`. Each of their calls goes to the host, so wrap it in a
/// `BufReader` or `BufWriter`. Dropping it closes it.
#[derive(Debug)]
pub struct File {
    handle: u32,
    position: u64,
}

impl File {
    fn at(position: u64, handle: u32) -> Self {
        Self { handle, position }
    }

    /// Opens a file for reading.
    pub fn open(path: &str) -> Result<Self> {
        Ok(Self::at(0, host::open(path)?))
    }

    /// Opens an empty file for writing, making it and its folders as needed.
    pub fn create(path: &str) -> Result<Self> {
        Ok(Self::at(0, host::create(path, false)?))
    }

    /// Like `create`, but keeps what the file has and writes after it.
    pub fn append(path: &str) -> Result<Self> {
        let mut file = Self::at(0, host::create(path, true)?);
        file.position = file.facts()?.size;
        Ok(file)
    }

    /// Its name, size and time of change.
    pub fn facts(&self) -> Result<Entry> {
        Ok(host::facts(self.handle)?)
    }

    /// Closes it and, unlike dropping it, says whether what was written is on disk.
    pub fn close(self) -> Result<()> {
        Ok(host::close(std::mem::ManuallyDrop::new(self).handle)?)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        host::close(self.handle).ok();
    }
}

fn refused(refusal: Refusal) -> io::Error {
    io::Error::other(Error::from(refusal))
}

impl io::Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = host::read(self.handle, buffer.len() as u32).map_err(refused)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl io::Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        host::write(self.handle, bytes).map_err(refused)?;
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Seek for File {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => host::facts(self.handle).map_err(refused)?.size.checked_add_signed(step),
        };
        let position = position.ok_or(io::ErrorKind::InvalidInput)?;
        host::seek(self.handle, position).map_err(refused)?;
        self.position = position;
        Ok(position)
    }
}
