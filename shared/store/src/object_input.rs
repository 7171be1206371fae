//! Lets the readers of file formats read one state of an object.

use std::fs::File;
use std::io::{self, Read};

use fleet_formats::Input;

use crate::{Body, Object, Objects};

/// One state of an object, as an [`Input`] that gives the same bytes each time that it is opened.
pub struct ObjectInput<'a> {
    pub objects: &'a dyn Objects,
    pub object: &'a Object,
}

impl ObjectInput<'_> {
    /// Opens the object from its start. It is an error if this state is gone.
    pub fn body(&self) -> io::Result<Body> {
        match self.objects.open(self.object)? {
            Some(body) => Ok(body),
            None => Err(io::Error::other(format!("{} changed while it was read", self.object.key))),
        }
    }
}

impl Input for ObjectInput<'_> {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(self.body()?))
    }

    fn file(&self) -> io::Result<File> {
        match self.body()? {
            Body::File(file) => Ok(file),
            Body::Stream(stream) => fleet_formats::spool(stream),
        }
    }
}
