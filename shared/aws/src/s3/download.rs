//! Streams an object's body ahead of its reader, and resumes where a connection broke.
//!
//! - Every request names the object's version and ETag, so the reader never gets bytes of two different
//!   states.
//! - The reader gets each byte once and in order, even from a server that ignores the requested range.
//! - A body that ends early gives the reader an error, never a short read.
//! - At most `MAX_CHUNKS_AHEAD` chunks wait for the reader, and dropping the reader ends the download.

use std::io::{self, Read};

use aws_sdk_s3::operation::get_object::builders::GetObjectFluentBuilder;
use aws_sdk_s3::primitives::ByteStream;
use bytes::{Buf, Bytes, BytesMut};
use fleet_store::{Error, Object, Result};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::errors::{NOT_FOUND, PRECONDITION_FAILED, describe_with_causes, http_status, request_error};
use crate::sdk::{RUNTIME, block_on};

const CHUNK_BYTES: usize = 512 << 10;
const MAX_CHUNKS_AHEAD: usize = 16;
/// A download fails after this many connections in a row that brought no new byte.
const MAX_TRIES_WITHOUT_PROGRESS: u32 = 3;

/// The reading end of a download.
pub struct Download {
    chunks: Receiver<Result<Bytes>>,
    current_chunk: Bytes,
    /// The number of the object's bytes that are still to be taken from `chunks`.
    bytes_to_come: u64,
}

impl Download {
    /// Returns `None` if this state of the object is gone. `request` must already name the bucket.
    pub fn start(request: GetObjectFluentBuilder, object: &Object) -> Result<Option<Self>> {
        let request = request.key(&object.key).set_version_id(object.version.clone()).if_match(&object.etag);
        let fetcher = Fetcher { request, object: object.clone(), received: 0 };
        let Some(connection) = block_on(fetcher.connect())? else { return Ok(None) };

        let (sender, chunks) = channel(MAX_CHUNKS_AHEAD);
        RUNTIME.spawn(fetcher.run(connection, sender));
        Ok(Some(Self { chunks, current_chunk: Bytes::new(), bytes_to_come: object.size }))
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current_chunk.is_empty() && self.bytes_to_come > 0 {
            let Some(chunk) = self.chunks.blocking_recv() else {
                return Err(io::Error::other("a download ended before its last byte"));
            };
            self.current_chunk = chunk?;
            self.bytes_to_come = self.bytes_to_come.saturating_sub(self.current_chunk.len() as u64);
        }

        let count = buffer.len().min(self.current_chunk.len());
        self.current_chunk.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}

/// The background end of a download, which talks to S3.
struct Fetcher {
    request: GetObjectFluentBuilder,
    object: Object,
    /// The number of the object's bytes that have come so far, over all connections.
    received: u64,
}

struct Connection {
    body: ByteStream,
    /// A server may ignore the requested range, and the body then starts with bytes that have come before.
    bytes_to_skip: u64,
}

impl Fetcher {
    /// Sends the reader all the chunks or an error, and stops as soon as the reader is dropped.
    async fn run(self, connection: Connection, sender: Sender<Result<Bytes>>) {
        tokio::select! {
            result = self.fetch_all(connection, &sender) => {
                if let Err(error) = result {
                    sender.send(Err(error)).await.ok();
                }
            }
            () = sender.closed() => {}
        }
    }

    /// Asks for the bytes that are still missing. Returns `None` if this state of the object is gone.
    async fn connect(&self) -> Result<Option<Connection>> {
        let key = &self.object.key;
        let mut request = self.request.clone();
        if self.received > 0 {
            request = request.range(format!("bytes={}-", self.received));
        }
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) if matches!(http_status(&error), Some(NOT_FOUND | PRECONDITION_FAILED)) => {
                return Ok(None);
            }
            Err(error) => return Err(request_error(format_args!("reading {key}"), error)),
        };

        // A response without a range holds the whole object.
        let range = response.content_range.as_deref().unwrap_or("bytes 0-");
        match first_byte_of(range) {
            Some(first_byte) if first_byte <= self.received => {
                Ok(Some(Connection { body: response.body, bytes_to_skip: self.received - first_byte }))
            }
            _ => Err(Error::Outage(format!("reading {key}: {range} came, which was not asked for"))),
        }
    }

    async fn fetch_all(mut self, mut connection: Connection, sender: &Sender<Result<Bytes>>) -> Result<()> {
        let mut tries_without_progress = 0;
        loop {
            let received_before = self.received;
            let cause = self.forward_body(connection, sender).await;
            if self.received >= self.object.size {
                return Ok(());
            }

            if self.received > received_before {
                tries_without_progress = 0;
            } else {
                tries_without_progress += 1;
            }
            if tries_without_progress == MAX_TRIES_WITHOUT_PROGRESS {
                return Err(Error::Outage(format!(
                    "reading {}: after {} of {} bytes, {cause}",
                    self.object.key, self.received, self.object.size
                )));
            }

            let Some(next) = self.connect().await? else {
                return Err(Error::Outage(format!("{} changed while it was read", self.object.key)));
            };
            connection = next;
        }
    }

    /// Sends the reader every new byte that one connection brings, and returns the reason why it brought no
    /// more.
    async fn forward_body(&mut self, mut connection: Connection, sender: &Sender<Result<Bytes>>) -> String {
        let mut chunk = BytesMut::new();
        let cause = loop {
            let piece = match connection.body.try_next().await {
                Ok(Some(piece)) => piece,
                Ok(None) => break "the body ended".to_owned(),
                Err(error) => break describe_with_causes(&error),
            };

            let skipped = connection.bytes_to_skip.min(piece.len() as u64);
            connection.bytes_to_skip -= skipped;
            let new_bytes = &piece[skipped as usize..];
            self.received += new_bytes.len() as u64;
            chunk.extend_from_slice(new_bytes);

            if chunk.len() >= CHUNK_BYTES {
                // A send fails only if the reader has been dropped, which `run` notices.
                sender.send(Ok(chunk.split().freeze())).await.ok();
            }
        };
        sender.send(Ok(chunk.freeze())).await.ok();
        cause
    }
}

/// Reads the first offset of a `Content-Range` header, such as `bytes 5-9/10`.
fn first_byte_of(content_range: &str) -> Option<u64> {
    let offsets = content_range.strip_prefix("bytes ")?;
    let first = offsets.split('-').next()?;
    first.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::{TcpListener, TcpStream};

    use aws_sdk_s3::config::{BehaviorVersion, Config, Credentials, Region};
    use jiff::Timestamp;

    use super::*;

    const SIZE: usize = 3 * CHUNK_BYTES + 5;

    fn object_bytes() -> Vec<u8> {
        (0..SIZE).map(|offset| (offset % 251) as u8).collect()
    }

    /// How the test's server answers one request. It breaks the connection at the offset `until`.
    enum Answer {
        RequestedRange { until: usize },
        OtherRange { from: usize, until: usize },
        WholeObject { until: usize },
        ObjectReplaced,
    }

    /// Reads a request, checks that it pins the object, and returns the first offset that it asks for.
    fn read_request(socket: &TcpStream) -> usize {
        let lines = BufReader::new(socket).lines().map(io::Result::unwrap);
        let headers: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        assert!(headers[0].contains("versionId=7"));
        assert!(headers.contains(&"if-match: tag".into()));

        match headers.iter().find_map(|line| line.strip_prefix("range: bytes=")) {
            Some(range) => range.trim_end_matches('-').parse().unwrap(),
            None => 0,
        }
    }

    fn partial_content(from: usize) -> String {
        format!("206 Part\r\ncontent-range: bytes {from}-{}/{SIZE}", SIZE - 1)
    }

    /// Promises all the bytes after `from`, but sends only those before `until`.
    fn respond(mut socket: TcpStream, status: &str, from: usize, until: usize) {
        write!(socket, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", SIZE - from).unwrap();
        socket.write_all(&object_bytes()[from..until]).unwrap();
    }

    fn serve(listener: TcpListener, answers: Vec<Answer>) {
        for answer in answers {
            let (socket, _) = listener.accept().unwrap();
            let requested = read_request(&socket);
            match answer {
                Answer::RequestedRange { until } => {
                    respond(socket, &partial_content(requested), requested, until)
                }
                Answer::OtherRange { from, until } => respond(socket, &partial_content(from), from, until),
                Answer::WholeObject { until } => respond(socket, "200 OK", 0, until),
                Answer::ObjectReplaced => respond(socket, "412 Other", SIZE, SIZE),
            }
        }
    }

    /// Downloads from a server on the loopback interface that gives each answer in turn.
    fn download(answers: Vec<Answer>) -> io::Result<Vec<u8>> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new("us-east-1"))
            .credentials_provider(Credentials::new("test", "test", None, None, "test"))
            .http_client(aws_smithy_http_client::Builder::new().build_http())
            .endpoint_url(format!("http://{}", listener.local_addr().unwrap()))
            .force_path_style(true);
        std::thread::spawn(move || serve(listener, answers));

        let object = Object {
            key: "key".into(),
            etag: "tag".into(),
            version: Some("7".into()),
            size: SIZE as u64,
            modified: Timestamp::UNIX_EPOCH,
        };
        let request = aws_sdk_s3::Client::from_conf(config.build()).get_object().bucket("bucket");
        let mut reader = Download::start(request, &object)?.unwrap();
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    #[test]
    fn a_broken_download_goes_on_whether_or_not_the_server_takes_ranges() {
        let far = 2 * CHUNK_BYTES + 1;
        let answers = vec![
            Answer::WholeObject { until: 9 },
            Answer::RequestedRange { until: 9 },
            Answer::WholeObject { until: 4 },
            Answer::RequestedRange { until: far },
            Answer::RequestedRange { until: far },
            Answer::WholeObject { until: far + 3 },
            Answer::OtherRange { from: 5, until: far + 7 },
            Answer::RequestedRange { until: SIZE },
        ];
        assert!(download(answers).unwrap() == object_bytes());
    }

    #[test]
    fn a_download_that_gets_no_further_says_where_and_why() {
        let answers = (0..=MAX_TRIES_WITHOUT_PROGRESS).map(|_| Answer::RequestedRange { until: 9 }).collect();
        let error = download(answers).unwrap_err();

        let Error::Outage(text) = Error::from(error) else { panic!("a retry may cure it") };
        assert!(text.starts_with(&format!("reading key: after 9 of {SIZE} bytes, ")), "{text}");
        assert!(text.contains("end of file"), "{text}");
    }

    #[test]
    fn a_download_never_goes_on_in_other_bytes() {
        let replaced = vec![Answer::WholeObject { until: 9 }, Answer::ObjectReplaced];
        let error = download(replaced).unwrap_err();
        assert_eq!(error.to_string(), "key changed while it was read");

        let with_gap = vec![Answer::WholeObject { until: 9 }, Answer::OtherRange { from: 10, until: 11 }];
        let error = download(with_gap).unwrap_err();
        assert!(error.to_string().ends_with("which was not asked for"), "{error}");
    }
}
