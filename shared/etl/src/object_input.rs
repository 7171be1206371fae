//! Lets the readers stream one state of an object.

use std::fs::File;
use std::io::{self, Read};

use fleet_store::{Body, Object, Objects};
use fleet_tabular::Input;

pub struct ObjectInput<'a> {
    pub objects: &'a dyn Objects,
    pub object: &'a Object,
}

impl ObjectInput<'_> {
    pub fn body(&self) -> io::Result<Body> {
        self.objects
            .open(self.object)?
            .ok_or_else(|| io::Error::other(format!("{} changed while it was read", self.object.key)))
    }
}

impl Input for ObjectInput<'_> {
    fn stream(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.body()?))
    }

    fn file(&self) -> io::Result<File> {
        match self.body()? {
            Body::File(file) => Ok(file),
            Body::Stream(stream) => fleet_tabular::spool(stream),
        }
    }
}
