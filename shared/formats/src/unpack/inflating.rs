//! Inflates a stream within the limits, and tells a damaged file from a connection that failed.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use flate2::Crc;
use flate2::read::{DeflateDecoder, MultiGzDecoder};
use fleet_model::limits;

use crate::error::{Error, ErrorKind, Position};

type Stream<'a> = Box<dyn Read + Send + 'a>;

pub struct Inflating<'a> {
    decoder: Stream<'a>,
    supply: Arc<Supply>,
    inflated_bytes: u64,
    /// The checksum so far, and the one that an archive lists. The other decoders check their own.
    checksums: Option<(Crc, u32)>,
}

/// What the decoder has been given.
#[derive(Default)]
struct Supply {
    bytes: AtomicU64,
    has_failed: AtomicBool,
}

struct Supplier<'a> {
    compressed: Stream<'a>,
    supply: Arc<Supply>,
}

impl<'a> Inflating<'a> {
    /// A gzip file may be several, one after another.
    pub fn gzip(compressed: Stream<'a>) -> Self {
        let (supplier, supply) = Supplier::new(compressed);
        Self::new(Box::new(MultiGzDecoder::new(supplier)), supply)
    }

    pub fn zstd(compressed: Stream<'a>) -> io::Result<Self> {
        let (supplier, supply) = Supplier::new(compressed);
        Ok(Self::new(Box::new(zstd::Decoder::new(supplier)?), supply))
    }

    /// Reads a file of a ZIP archive, which is either deflated or stored as it is.
    pub fn zip_member(bytes: Stream<'a>, is_deflated: bool, checksum: u32) -> Self {
        let (supplier, supply) = Supplier::new(bytes);
        let decoder: Stream =
            if is_deflated { Box::new(DeflateDecoder::new(supplier)) } else { Box::new(supplier) };
        Self { checksums: Some((Crc::new(), checksum)), ..Self::new(decoder, supply) }
    }

    fn new(decoder: Stream<'a>, supply: Arc<Supply>) -> Self {
        Self { decoder, supply, inflated_bytes: 0, checksums: None }
    }
}

impl Read for Inflating<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.decoder.read(buffer) {
            Ok(count) => count,
            Err(error) if self.supply.has_failed.load(Ordering::Relaxed) => return Err(error),
            Err(error) => return Err(damaged(error).into()),
        };
        self.inflated_bytes += count as u64;
        check_size(self.inflated_bytes, self.supply.bytes.load(Ordering::Relaxed))?;

        if let Some((so_far, listed)) = &mut self.checksums {
            so_far.update(&buffer[..count]);
            let has_ended = count == 0 && !buffer.is_empty();
            if has_ended && so_far.sum() != *listed {
                return Err(damaged("its checksum does not match").into());
            }
        }
        Ok(count)
    }
}

impl<'a> Supplier<'a> {
    fn new(compressed: Stream<'a>) -> (Self, Arc<Supply>) {
        let supply = Arc::new(Supply::default());
        (Self { compressed, supply: Arc::clone(&supply) }, supply)
    }
}

impl Read for Supplier<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let result = self.compressed.read(buffer);
        self.supply.has_failed.store(result.is_err(), Ordering::Relaxed);
        let count = result?;
        self.supply.bytes.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// Refuses a file of which `compressed_bytes` give `inflated_bytes`, if that is too many.
pub fn check_size(inflated_bytes: u64, compressed_bytes: u64) -> Result<(), Error> {
    let expansion = limits::COMPRESSED_EXPANSION;
    let message = if inflated_bytes > limits::DATA_FILE_BYTES {
        let limit = limits::describe(limits::DATA_FILE_BYTES);
        format!("The file inflates to more than {limit}, which is the limit. {}", limits::ADVICE)
    } else if inflated_bytes > expansion.allowed_for(compressed_bytes) {
        format!(
            "The file inflates to more than {} plus {} times its size, which is the limit. Send it uncompressed.",
            limits::describe(expansion.fixed),
            expansion.per_byte
        )
    } else {
        return Ok(());
    };
    Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message))
}

pub fn damaged(problem: impl std::fmt::Display) -> Error {
    let message =
        format!("The compressed file is damaged or cut short: {problem}. Compress and send it again.");
    Error::unreadable(ErrorKind::Damaged, Position::WholeFile, message)
}
