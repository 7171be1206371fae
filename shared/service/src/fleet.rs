//! The handle on one deployment. Its ports are private to this crate.

use fleet_etl::Etl;
use fleet_pipeline::Pipeline;
use fleet_store::{Objects, Registry, Services};
use jiff::Timestamp;

/// One deployment of Fleet, embedded or on AWS.
#[derive(Clone)]
pub struct Fleet {
    pipeline: Pipeline,
}

impl Fleet {
    pub fn new(pipeline: Pipeline) -> Self {
        Self { pipeline }
    }

    /// The same deployment, to which nothing is written and in which nothing is started. It sees its own writes, so
    /// a decision can be tried on it, and fails just where it would in earnest.
    pub fn sandbox(&self) -> Self {
        Self::new(Pipeline::new(self.services().sandbox(), self.etl().warehouse.clone()))
    }

    pub fn now(&self) -> Timestamp {
        self.services().now()
    }

    pub fn has_warehouse(&self) -> bool {
        self.etl().warehouse.is_some()
    }

    /// How people refer to a key of the bucket.
    pub fn url(&self, key: &str) -> String {
        self.objects().url(key)
    }

    pub(crate) fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    pub(crate) fn services(&self) -> &Services {
        &self.pipeline.services
    }

    pub(crate) fn registry(&self) -> &Registry {
        &self.services().registry
    }

    pub(crate) fn objects(&self) -> &dyn Objects {
        &*self.services().objects
    }

    pub(crate) fn etl(&self) -> &Etl {
        &self.pipeline.etl
    }
}
