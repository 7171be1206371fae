//! Reads an object's body ahead of its reader, by a bounded amount, and goes on where a connection broke.

use std::io::{self, Read};

use aws_sdk_s3::operation::get_object::builders::GetObjectFluentBuilder;
use aws_sdk_s3::primitives::ByteStream;
use bytes::{Buf, Bytes, BytesMut};
use fleet_store::{Error, Object, Result};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::sdk::{RUNTIME, block_on, causes, failed, status};

const CHUNK_BYTES: usize = 512 << 10;
const CHUNKS_AHEAD: usize = 16;
/// A download ends after this many connections in a row that brought nothing new.
const FRUITLESS_TRIES: u32 = 3;

pub struct Download {
    chunks: Receiver<Result<Bytes>>,
    current: Bytes,
    remaining: u64,
}

impl Download {
    /// `request` names the bucket. None if this state of the object is gone.
    pub fn start(request: GetObjectFluentBuilder, object: &Object) -> Result<Option<Self>> {
        let request = request.key(&object.key).set_version_id(object.version.clone()).if_match(&object.etag);
        let source = Source { request, object: object.clone(), received: 0 };
        let Some(connection) = block_on(source.connect())? else { return Ok(None) };
        let (sender, chunks) = channel(CHUNKS_AHEAD);
        RUNTIME.spawn(async move {
            tokio::select! {
                poured = source.pour(connection, &sender) => {
                    if let Err(error) = poured {
                        sender.send(Err(error)).await.ok();
                    }
                }
                () = sender.closed() => {}
            }
        });
        Ok(Some(Self { chunks, current: Bytes::new(), remaining: object.size }))
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.is_empty() && self.remaining > 0 {
            let ended = || io::Error::other("a download ended before its last byte");
            self.current = self.chunks.blocking_recv().ok_or_else(ended)??;
            self.remaining = self.remaining.saturating_sub(self.current.len() as u64);
        }
        let count = buffer.len().min(self.current.len());
        self.current.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}

struct Source {
    request: GetObjectFluentBuilder,
    object: Object,
    received: u64,
}

struct Connection {
    body: ByteStream,
    /// How many bytes come that were received before, since a server may ignore a range.
    repeated: u64,
}

impl Source {
    async fn connect(&self) -> Result<Option<Connection>> {
        let range = (self.received > 0).then(|| format!("bytes={}-", self.received));
        match self.request.clone().set_range(range).send().await {
            Ok(output) => {
                let range = output.content_range.as_deref().unwrap_or("bytes 0-");
                let start =
                    range.strip_prefix("bytes ").and_then(|range| range.split('-').next()?.parse().ok());
                let repeated = start.and_then(|start| self.received.checked_sub(start)).ok_or_else(|| {
                    Error::Outage(format!(
                        "reading {}: {range} came, which was not asked for",
                        self.object.key
                    ))
                })?;
                Ok(Some(Connection { body: output.body, repeated }))
            }
            Err(error) if matches!(status(&error), Some(404 | 412)) => Ok(None),
            Err(error) => Err(failed(format_args!("reading {}", self.object.key), error)),
        }
    }

    async fn pour(mut self, mut connection: Connection, sender: &Sender<Result<Bytes>>) -> Result<()> {
        let mut fruitless = 0;
        loop {
            let before = self.received;
            let cause = self.drain(connection, sender).await;
            if self.received >= self.object.size {
                return Ok(());
            }
            let Self { object: Object { key, size, .. }, received, .. } = &self;
            fruitless = if *received > before { 0 } else { fruitless + 1 };
            if fruitless == FRUITLESS_TRIES {
                return Err(Error::Outage(format!(
                    "reading {key}: after {received} of {size} bytes, {cause}"
                )));
            }
            let changed = || Error::Outage(format!("{key} changed while it was read"));
            connection = self.connect().await?.ok_or_else(changed)?;
        }
    }

    /// Passes on all that a connection brings, and says why it brought no more.
    async fn drain(&mut self, mut connection: Connection, sender: &Sender<Result<Bytes>>) -> String {
        let mut chunk = BytesMut::new();
        let cause = loop {
            let piece = match connection.body.try_next().await {
                Ok(Some(piece)) => piece,
                Ok(None) => break "the body ended".into(),
                Err(error) => break causes(&error),
            };
            let old = connection.repeated.min(piece.len() as u64);
            connection.repeated -= old;
            self.received += piece.len() as u64 - old;
            chunk.extend_from_slice(&piece[old as usize..]);
            if chunk.len() >= CHUNK_BYTES {
                // A reader that has gone is seen by the task, which then drops this.
                sender.send(Ok(chunk.split().freeze())).await.ok();
            }
        };
        sender.send(Ok(chunk.freeze())).await.ok();
        cause
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use aws_sdk_s3::config::{BehaviorVersion, Config, Credentials, Region};

    use super::*;

    const SIZE: usize = 3 * CHUNK_BYTES + 5;

    fn bytes() -> Vec<u8> {
        (0..SIZE).map(|at| (at % 251) as u8).collect()
    }

    enum Answer {
        /// The range that was asked for, up to this offset.
        Range(usize),
        /// This range, whatever was asked for.
        Other(usize, usize),
        /// The whole object, up to this offset.
        Whole(usize),
        Replaced,
    }

    /// Reads from a server on loopback that gives each answer in turn.
    fn download(answers: Vec<Answer>) -> io::Result<Vec<u8>> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new("us-east-1"))
            .credentials_provider(Credentials::new("test", "test", None, None, "test"))
            .http_client(aws_smithy_http_client::Builder::new().build_http())
            .endpoint_url(format!("http://{}", listener.local_addr().unwrap()))
            .force_path_style(true);
        std::thread::spawn(move || {
            for answer in answers {
                let mut socket = listener.accept().unwrap().0;
                let lines = BufReader::new(&socket).lines().map(io::Result::unwrap);
                let headers: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                assert!(headers[0].contains("versionId=7") && headers.contains(&"if-match: tag".into()));
                let asked = headers.iter().find_map(|line| line.strip_prefix("range: bytes="));
                let start = asked.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
                let part = |start: usize, end| {
                    (format!("206 Part\r\ncontent-range: bytes {start}-{}/{SIZE}", SIZE - 1), start, end)
                };
                let (head, start, end) = match answer {
                    Answer::Other(start, end) => part(start, end),
                    Answer::Range(end) => part(start, end),
                    Answer::Whole(end) => ("200 OK".into(), 0, end),
                    Answer::Replaced => ("412 Other".into(), SIZE, SIZE),
                };
                write!(socket, "HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n", SIZE - start).unwrap();
                socket.write_all(&bytes()[start..end]).unwrap();
            }
        });
        let object =
            super::super::object("key", Some("tag".into()), Some("7".into()), Some(SIZE as i64), None);
        let request = aws_sdk_s3::Client::from_conf(config.build()).get_object().bucket("bucket");
        let mut read = Vec::new();
        Download::start(request, &object)?.unwrap().read_to_end(&mut read).map(|_| read)
    }

    #[test]
    fn a_broken_download_goes_on_whether_or_not_the_server_takes_ranges() {
        use Answer::{Other, Range, Whole};
        let far = 2 * CHUNK_BYTES + 1;
        let answers = vec![
            Whole(9),
            Range(9),
            Whole(4),
            Range(far),
            Range(far),
            Whole(far + 3),
            Other(5, far + 7),
            Range(SIZE),
        ];
        assert!(download(answers).unwrap() == bytes());
    }

    #[test]
    fn a_download_that_gets_no_further_says_where_and_why() {
        let error = download((0..=FRUITLESS_TRIES).map(|_| Answer::Range(9)).collect()).unwrap_err();
        let Error::Outage(text) = error.into() else { panic!("a retry may cure it") };
        assert!(text.starts_with(&format!("reading key: after 9 of {SIZE} bytes, ")), "{text}");
        assert!(text.contains("end of file"), "{text}");
    }

    #[test]
    fn a_download_never_goes_on_in_other_bytes() {
        let error = download(vec![Answer::Whole(9), Answer::Replaced]).unwrap_err();
        assert_eq!(error.to_string(), "key changed while it was read");
        let error = download(vec![Answer::Whole(9), Answer::Other(10, 11)]).unwrap_err();
        assert!(error.to_string().ends_with("which was not asked for"), "{error}");
    }
}
