//! Tests downloads against a server on the loopback interface that breaks connections and ignores ranges.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Barrier, Mutex};

use aws_sdk_s3::config::{BehaviorVersion, Config, Credentials, Region};
use jiff::Timestamp;

use super::*;

const SIZE: usize = 3 * CHUNK_BYTES + 5;

/// This size makes the first range, three whole ones and a short one.
const LARGE_SIZE: usize = (FIRST_RANGE_BYTES + 3 * RANGE_BYTES) as usize + 7;

fn object_bytes(size: usize) -> Vec<u8> {
    (0..size).map(|offset| (offset % 251) as u8).collect()
}

/// How the test's server answers one request. It breaks the connection at the offset `until`.
enum Answer {
    RequestedRange { until: usize },
    OtherRange { from: usize, until: usize },
    WholeObject { until: usize },
    ObjectReplaced,
}

/// Reads a request, checks that it pins the object, and returns the range that it asks for.
fn read_request(socket: &TcpStream) -> Option<Range<usize>> {
    let lines = BufReader::new(socket).lines().map(io::Result::unwrap);
    let headers: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    assert!(headers[0].contains("versionId=7"));
    assert!(headers.contains(&"if-match: tag".into()));

    let range = headers.iter().find_map(|line| line.strip_prefix("range: bytes="))?;
    let (first, last) = range.split_once('-').unwrap();
    Some(first.parse().unwrap()..last.parse::<usize>().unwrap() + 1)
}

fn partial_content(from: usize) -> String {
    format!("206 Part\r\ncontent-range: bytes {from}-{}/{SIZE}", SIZE - 1)
}

/// Promises all the bytes after `from`, but sends only those before `until`.
fn respond(mut socket: TcpStream, status: &str, from: usize, until: usize) {
    write!(socket, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", SIZE - from).unwrap();
    socket.write_all(&object_bytes(SIZE)[from..until]).unwrap();
}

fn serve(listener: TcpListener, answers: Vec<Answer>) {
    for answer in answers {
        let (socket, _) = listener.accept().unwrap();
        let requested = read_request(&socket).map_or(0, |range| range.start);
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

fn start_download(size: usize, server: impl FnOnce(TcpListener) + Send + 'static) -> Download {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new("us-east-1"))
        .credentials_provider(Credentials::new("test", "test", None, None, "test"))
        .http_client(aws_smithy_http_client::Builder::new().build_http())
        .endpoint_url(format!("http://{}", listener.local_addr().unwrap()))
        .force_path_style(true);
    std::thread::spawn(move || server(listener));

    let object = Object {
        key: "key".into(),
        etag: "tag".into(),
        version: Some("7".into()),
        size: size as u64,
        modified: Timestamp::UNIX_EPOCH,
    };
    let request = aws_sdk_s3::Client::from_conf(config.build()).get_object().bucket("bucket");
    Download::start(request, &object).unwrap().unwrap()
}

/// Downloads from a server that gives each answer in turn.
fn download(answers: Vec<Answer>) -> io::Result<Vec<u8>> {
    read_all(start_download(SIZE, move |listener| serve(listener, answers)))
}

fn read_all(mut reader: Download) -> io::Result<Vec<u8>> {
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
    assert!(download(answers).unwrap() == object_bytes(SIZE));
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

/// Answers each request on a thread of its own, with the part of the large object that `choose` picks for it.
/// `None` stands for the whole object, without a range.
fn serve_large(listener: TcpListener, choose: impl Fn(Range<usize>) -> Option<Range<usize>> + Sync) {
    let bytes = object_bytes(LARGE_SIZE);
    std::thread::scope(|scope| {
        for socket in listener.incoming() {
            let bytes = &bytes;
            let choose = &choose;
            let mut socket = socket.unwrap();
            scope.spawn(move || {
                let (status, body) = match choose(read_request(&socket).unwrap()) {
                    Some(Range { start, end }) => (
                        format!("206 Part\r\ncontent-range: bytes {start}-{}/{LARGE_SIZE}", end - 1),
                        &bytes[start..end],
                    ),
                    None => ("200 OK".to_owned(), &bytes[..]),
                };
                write!(
                    socket,
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                )
                .unwrap();
                // The reader hangs up once it has its range.
                socket.write_all(body).ok();
            });
        }
    });
}

#[test]
fn a_large_object_comes_in_ranges_that_are_fetched_at_once() {
    let all_asked = Barrier::new(MAX_RANGES_AT_ONCE);
    let download = start_download(LARGE_SIZE, move |listener| {
        serve_large(listener, |range| {
            if range.start > 0 {
                all_asked.wait();
            }
            // One answer ignores its range, and one goes on beyond it.
            match range.start as u64 / RANGE_BYTES {
                1 => None,
                2 => Some(range.start..LARGE_SIZE),
                _ => Some(range),
            }
        });
    });
    assert!(read_all(download).unwrap() == object_bytes(LARGE_SIZE));
}

#[test]
fn a_server_that_ignores_ranges_is_asked_only_once() {
    let requests = Arc::new(Mutex::new(0));
    let counted = Arc::clone(&requests);
    let download = start_download(LARGE_SIZE, move |listener| {
        serve_large(listener, |_| {
            *counted.lock().unwrap() += 1;
            None
        });
    });
    assert!(read_all(download).unwrap() == object_bytes(LARGE_SIZE));
    assert_eq!(*requests.lock().unwrap(), 1);
}
