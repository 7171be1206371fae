//! Decides which addresses a webhook may have. Nothing here makes a connection.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

/// The reason given for an address that fails [`is_public`], or for a name that is meant for a private network.
pub const NOT_PUBLIC: &str = "it is not a public address";

const PRIVATE_TOP_LEVEL_DOMAINS: [&str; 4] = ["localhost", "local", "internal", "arpa"];

/// IANA's special-purpose blocks, and every address from the multicast block up.
const RESERVED_IPV4_BLOCKS: [Ipv4Block; 14] = [
    Ipv4Block::new([0, 0, 0, 0], 8),       // "This network"
    Ipv4Block::new([10, 0, 0, 0], 8),      // Private use
    Ipv4Block::new([100, 64, 0, 0], 10),   // Carrier-grade NAT
    Ipv4Block::new([127, 0, 0, 0], 8),     // Loopback
    Ipv4Block::new([169, 254, 0, 0], 16),  // Link-local
    Ipv4Block::new([172, 16, 0, 0], 12),   // Private use
    Ipv4Block::new([192, 0, 0, 0], 24),    // IETF protocol assignments
    Ipv4Block::new([192, 0, 2, 0], 24),    // Documentation
    Ipv4Block::new([192, 88, 99, 0], 24),  // 6to4 relays
    Ipv4Block::new([192, 168, 0, 0], 16),  // Private use
    Ipv4Block::new([198, 18, 0, 0], 15),   // Benchmarking
    Ipv4Block::new([198, 51, 100, 0], 24), // Documentation
    Ipv4Block::new([203, 0, 113, 0], 24),  // Documentation
    Ipv4Block::new([224, 0, 0, 0], 3),     // Multicast, reserved and broadcast
];

/// A range of addresses, as CIDR notation gives it.
struct Ipv4Block {
    network: [u8; 4],
    prefix_bits: u32,
}

impl Ipv4Block {
    const fn new(network: [u8; 4], prefix_bits: u32) -> Self {
        Self { network, prefix_bits }
    }

    fn contains(&self, address: Ipv4Addr) -> bool {
        let host_bits = 32 - self.prefix_bits;
        let network = Ipv4Addr::from(self.network);
        (address.to_bits() >> host_bits) == (network.to_bits() >> host_bits)
    }
}

/// Whether the address is one that a host on the public internet can have.
pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_ipv4(address),
        IpAddr::V6(address) => is_public_ipv6(address),
    }
}

fn is_public_ipv4(address: Ipv4Addr) -> bool {
    !RESERVED_IPV4_BLOCKS.iter().any(|block| block.contains(address))
}

/// The public addresses are those of global unicast, without its blocks for documentation and for tunnels. A tunnel
/// leads to an IPv4 address, which may be a private one.
fn is_public_ipv6(address: Ipv6Addr) -> bool {
    let [first, second, ..] = address.segments();
    let is_global_unicast = (0x2000..0x4000).contains(&first);
    // This block, 2001::/23, includes the Teredo tunnels.
    let is_protocol_assignment = first == 0x2001 && second < 0x200;
    let is_6to4_tunnel = first == 0x2002;
    let is_documentation = (first == 0x2001 && second == 0xdb8) || first == 0x3fff;
    is_global_unicast && !is_protocol_assignment && !is_6to4_tunnel && !is_documentation
}

/// Returns a webhook's URL in its normal spelling, or else what is wrong with it. The URL must use HTTPS and have a
/// public host, unless `allows_private`, which allows plain HTTP and any host.
///
/// A host name is judged here only by its spelling. The client judges it again by the addresses that it resolves to.
pub fn check(text: &str, allows_private: bool) -> Result<String, &'static str> {
    let Ok(url) = Url::parse(text) else {
        return Err("it is not a URL");
    };
    let Some(host) = url.host() else {
        return Err("it has no host");
    };
    if !url.username().is_empty() || url.password().is_some() {
        return Err("it holds a user name or password");
    }

    let is_allowed_scheme = match url.scheme() {
        "https" => true,
        "http" => allows_private,
        _ => false,
    };
    if !is_allowed_scheme {
        return Err("it does not start with https://");
    }

    let is_allowed_host = allows_private || is_public_host(host);
    if !is_allowed_host {
        return Err(NOT_PUBLIC);
    }
    Ok(url.into())
}

fn is_public_host(host: Host<&str>) -> bool {
    match host {
        Host::Ipv4(address) => is_public_ipv4(address),
        Host::Ipv6(address) => is_public_ipv6(address),
        Host::Domain(name) => is_public_name(name),
    }
}

fn is_public_name(name: &str) -> bool {
    // A name with no dot, such as `db`, has a meaning only within a private network.
    let Some((_, top_level_domain)) = name.trim_end_matches('.').rsplit_once('.') else {
        return false;
    };
    !PRIVATE_TOP_LEVEL_DOMAINS.contains(&top_level_domain)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRIVATE_ALLOWED: bool = true;
    const PUBLIC_ONLY: bool = false;

    #[test]
    fn only_public_https_passes_however_it_is_spelled() {
        for url in ["https://hooks.example.com/a?b=1", "https://172.32.0.1:8443/", "https://[2a00::1]/"] {
            assert_eq!(check(url, PUBLIC_ONLY).as_deref(), Ok(url));
        }

        let private_hosts = [
            "localhost",
            "a.localhost.",
            "db",
            "intranet.internal",
            "127.1",
            "0x7f000001",
            "2130706433",
            "0.0.0.0",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.0.9",
            "169.254.0.7",
            "100.64.0.1",
            "255.255.255.255",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
            "[fe80::1]",
            "[64:ff9b::a00:1]",
            "[2002:a00:1::]",
        ];
        for host in private_hosts {
            let url = format!("https://{host}/");
            assert_eq!(check(&url, PUBLIC_ONLY), Err(NOT_PUBLIC), "{url}");
            assert!(check(&url, PRIVATE_ALLOWED).is_ok(), "{url}");
        }
    }

    #[test]
    fn a_refused_url_is_told_what_is_wrong_with_it() {
        let cases = [
            ("http://example.com/", "it does not start with https://"),
            ("file:///notes", "it has no host"),
            ("https://me:pw@example.com/", "it holds a user name or password"),
            ("example.com", "it is not a URL"),
        ];
        for (url, problem) in cases {
            assert_eq!(check(url, PUBLIC_ONLY), Err(problem), "{url}");
        }
    }

    #[test]
    fn allowing_private_addresses_also_allows_plain_http_but_no_other_scheme() {
        assert!(check("http://example.com/", PRIVATE_ALLOWED).is_ok());
        assert!(check("ftp://example.com/", PRIVATE_ALLOWED).is_err());
    }

    #[test]
    fn a_reserved_block_ends_where_its_prefix_says() {
        let cases = [
            ("100.63.255.255", true),
            ("100.127.255.255", false),
            ("100.128.0.0", true),
            ("223.255.255.255", true),
            ("224.0.0.0", false),
            ("2001:1ff::1", false),
            ("2001:200::1", true),
            ("2001:db8::1", false),
            ("3fff::1", false),
            ("4000::1", false),
        ];
        for (address, expected) in cases {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }
}
