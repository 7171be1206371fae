//! Runs the ports' conformance suite on the AWS adapters. `make test-adapters` supplies the emulator.

use fleet_aws::Deployment;
use fleet_store::{Copied, Mode, Objects, conformance};

fn deployment() -> Deployment {
    let endpoint = std::env::var("AWS_ENDPOINT_URL").unwrap_or_default();
    assert!(endpoint.starts_with("https://127.0.0.1:"), "these tests run only on the emulator");
    Deployment::of_stack(&std::env::var("FLEET_TEST_STACK").unwrap()).unwrap()
}

/// Returns a prefix that no other test uses, because all the tests share one stack.
fn scope() -> String {
    format!("conformance-{}", fastrand::u64(..))
}

#[test]
#[ignore = "needs the emulator: make test-adapters"]
fn s3_is_a_bucket() {
    conformance::objects(&deployment().bucket().unwrap(), &scope()).unwrap();
}

#[test]
#[ignore = "needs the emulator: make test-adapters"]
fn dynamodb_is_a_table() {
    conformance::metadata(&deployment().table().unwrap(), &scope()).unwrap();
}

#[test]
#[ignore = "needs the emulator: make test-adapters"]
fn a_stale_transaction_never_commits() {
    conformance::registry(std::sync::Arc::new(deployment().table().unwrap()), &scope()).unwrap();
}

#[test]
#[ignore = "needs the emulator: make test-adapters"]
fn a_large_object_is_copied_in_parts() {
    let mut bucket = deployment().bucket().unwrap();
    bucket.copy_part_bytes = 5 << 20;
    let objects: &dyn Objects = &bucket;

    let scope = scope();
    let from = format!("{scope}/from");
    let to = format!("{scope}/to");
    let bytes: Vec<u8> = (0..12_000_001_u32).map(|n| (n % 251) as u8).collect();
    objects.put(&from, &bytes, Mode::Overwrite).unwrap();

    let source = objects.head(&from).unwrap().unwrap();
    assert_eq!(objects.copy(&source, &to, Mode::CreateOnly).unwrap(), Copied::Done);
    assert!(objects.get(&to).unwrap() == Some(bytes));
}
