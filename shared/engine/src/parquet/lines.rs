//! Cuts a stream into chunks of whole lines.

use std::io::Read;

use fleet_formats::relay::Outlet;
use fleet_formats::{Error, ErrorKind, Position, Result, read_fully};
use fleet_model::limits;

const CHUNK_BYTES: usize = 256 << 10;

/// Sends `stream` to `outlet` in chunks that end where a line does. A chunk may be empty.
pub fn split_lines(mut stream: impl Read, outlet: Outlet<Vec<u8>>) -> Result<()> {
    let mut chunk = Vec::new();
    let mut unfinished_line = Vec::new();
    loop {
        let carried_bytes = unfinished_line.len();
        chunk.resize(carried_bytes + CHUNK_BYTES, 0);
        chunk[..carried_bytes].copy_from_slice(&unfinished_line);
        let new_bytes = read_fully(&mut stream, &mut chunk[carried_bytes..])?;
        chunk.truncate(carried_bytes + new_bytes);

        // The last line of the stream needs no line break.
        if new_bytes == 0 {
            outlet.send(chunk)?;
            return Ok(());
        }

        let end_of_lines = match memchr::memrchr(b'\n', &chunk) {
            Some(last_break) => last_break + 1,
            None => 0,
        };
        chunk[end_of_lines..].clone_into(&mut unfinished_line);
        if unfinished_line.len() > limits::RECORD_BYTES {
            let message = format!("a line is longer than {}", limits::describe(limits::RECORD_BYTES as u64));
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }
        chunk.truncate(end_of_lines);

        let reusable_chunk = outlet.send(chunk)?;
        chunk = reusable_chunk.unwrap_or_default();
    }
}
