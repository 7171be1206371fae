//! Stores the bucket's objects in S3.

mod bucket;
mod copy;
mod download;
mod erase;
mod multipart;
mod objects;
mod presigned;
mod writer;

pub use bucket::Bucket;
