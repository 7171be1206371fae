//! Shows an enum to people under the name that it is stored by.

/// Implements `Display` through `Serialize`, for enums without fields.
///
/// When a variant is renamed in Rust, one `#[serde(rename)]` then keeps both its stored and its shown name.
#[macro_export]
macro_rules! display_as_stored {
    ($($name:ty),+) => {$(
        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                ::serde::Serialize::serialize(self, formatter)
            }
        }
    )+};
}
