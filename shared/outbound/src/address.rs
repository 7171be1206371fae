//! Which addresses a webhook may have. Nothing here makes a connection.

use std::net::{IpAddr, Ipv4Addr};

use url::{Host, Url};

pub const NOT_PUBLIC: &str = "it is not a public address";

/// IANA's special-purpose blocks, and all from multicast up.
const RESERVED: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => {
            let is_in = |(block, bits): &([u8; 4], u32)| {
                (address.to_bits() ^ Ipv4Addr::from(*block).to_bits()) >> (32 - bits) == 0
            };
            !RESERVED.iter().any(is_in)
        }
        // Global unicast, less the blocks for documentation and for tunnels that lead to IPv4.
        IpAddr::V6(address) => match address.segments() {
            [0x2001, ..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

/// The URL in its one spelling, or what is wrong with it. A name is judged again by what it resolves to.
pub fn check(text: &str, allows_private: bool) -> Result<String, &'static str> {
    let url = Url::parse(text).map_err(|_| "it is not a URL")?;
    let is_public = match url.host().ok_or("it has no host")? {
        Host::Ipv4(address) => is_public(address.into()),
        Host::Ipv6(address) => is_public(address.into()),
        Host::Domain(name) => {
            let last = name.trim_end_matches('.').rsplit_once('.');
            last.is_some_and(|(_, last)| !["localhost", "local", "internal", "arpa"].contains(&last))
        }
    };
    match url.scheme() {
        _ if !url.username().is_empty() || url.password().is_some() => {
            Err("it holds a user name or password")
        }
        "http" | "https" if allows_private => Ok(url.into()),
        "https" if is_public => Ok(url.into()),
        "https" => Err(NOT_PUBLIC),
        _ => Err("it does not start with https://"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_https_passes_however_it_is_spelled() {
        for url in ["https://hooks.example.com/a?b=1", "https://172.32.0.1:8443/", "https://[2a00::1]/"] {
            assert_eq!(check(url, false).as_deref(), Ok(url));
        }
        let private = "localhost a.localhost. db intranet.internal 127.1 0x7f000001 2130706433 0.0.0.0 10.1.2.3 172.31.0.1 \
            192.168.0.9 169.254.0.7 100.64.0.1 255.255.255.255 [::1] [::ffff:10.0.0.1] [fd00::1] [fe80::1] [64:ff9b::a00:1] \
            [2002:a00:1::]";
        for url in private.split(' ').map(|host| format!("https://{host}/")) {
            assert_eq!(check(&url, false), Err(NOT_PUBLIC), "{url}");
            assert!(check(&url, true).is_ok());
        }
        for url in ["http://example.com/", "file:///notes", "https://me:pw@example.com/", "example.com"] {
            assert!(check(url, false).is_err(), "{url}");
        }
    }
}
