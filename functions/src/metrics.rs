//! Writes metrics in CloudWatch's embedded metric format, which are lines in the log.

use fleet_model::stage::Stage;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, serde::Serialize)]
pub enum Unit {
    Count,
    Milliseconds,
}

pub struct Metrics {
    stack: String,
}

impl Metrics {
    pub fn new(stack: &str) -> Self {
        Self { stack: stack.into() }
    }

    pub fn count(&self, name: &str, count: usize) {
        println!("{}", self.line(name, count as u64, Unit::Count, None));
    }

    pub fn of_stage(&self, stage: Stage, name: &str, value: u64, unit: Unit) {
        println!("{}", self.line(name, value, unit, Some(stage)));
    }

    fn line(&self, name: &str, value: u64, unit: Unit, stage: Option<Stage>) -> Value {
        let dimensions =
            if stage.is_some() { json!([["Stack"], ["Stack", "Stage"]]) } else { json!([["Stack"]]) };
        let metrics = json!([{"Namespace": "Fleet", "Dimensions": dimensions, "Metrics": [{"Name": name, "Unit": unit}]}]);
        let header =
            json!({"Timestamp": jiff::Timestamp::now().as_millisecond(), "CloudWatchMetrics": metrics});
        json!({"_aws": header, "Stack": self.stack, "Stage": stage, name: value})
    }
}
