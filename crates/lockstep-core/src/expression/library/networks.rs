//! IP addresses and CIDRs.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

use crate::expression::call::Invocation;
use crate::expression::meter::Fallible;
use crate::expression::signature::Declaration;
use crate::expression::value::Val;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("ip(string) -> IP", |call| address(call, 0).map(Val::Ip)),
    ("isIP(string) -> bool", |call| Ok(Val::Bool(parse_address(call.text(0)?).is_some()))),
    ("ip.isCanonical(string) -> bool", |call| Ok(Val::Bool(address(call, 0)?.to_string() == **call.text(0)?))),
    ("IP.family() -> int", |call| Ok(Val::Int(if address(call, 0)?.is_ipv4() { 4 } else { 6 }))),
    ("IP.isUnspecified() -> bool", |call| Ok(Val::Bool(address(call, 0)?.is_unspecified()))),
    ("IP.isLoopback() -> bool", |call| Ok(Val::Bool(address(call, 0)?.is_loopback()))),
    ("IP.isLinkLocalUnicast() -> bool", |call| Ok(Val::Bool(is_link_local(address(call, 0)?)))),
    ("IP.isLinkLocalMulticast() -> bool", |call| {
        Ok(Val::Bool(match address(call, 0)? {
            IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }))
    }),
    ("IP.isGlobalUnicast() -> bool", |call| {
        let it = address(call, 0)?;
        let is_for_many = it.is_multicast() || it == Ipv4Addr::BROADCAST;
        Ok(Val::Bool(!(is_for_many || it.is_unspecified() || it.is_loopback() || is_link_local(it))))
    }),
    ("cidr(string) -> CIDR", |call| network(call, 0).map(Val::Cidr)),
    ("isCIDR(string) -> bool", |call| Ok(Val::Bool(parse_network(call.text(0)?).is_some()))),
    ("CIDR.containsIP(IP|string) -> bool", |call| Ok(Val::Bool(network(call, 0)?.contains(&address(call, 1)?)))),
    ("CIDR.containsCIDR(CIDR|string) -> bool", |call| Ok(Val::Bool(network(call, 0)?.contains(&network(call, 1)?)))),
    ("CIDR.ip() -> IP", |call| Ok(Val::Ip(network(call, 0)?.addr()))),
    ("CIDR.masked() -> CIDR", |call| Ok(Val::Cidr(network(call, 0)?.trunc()))),
    ("CIDR.prefixLength() -> int", |call| Ok(Val::Int(network(call, 0)?.prefix_len().into()))),
];

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Kubernetes refuses an IPv4 address written as IPv6.
fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

/// The crate's own parser takes zeros in front of numbers.
fn parse_network(text: &str) -> Option<IpNet> {
    let (address, bits) = text.split_once('/')?;
    IpNet::new(parse_address(address)?, bits.parse().ok().filter(|length: &u8| length.to_string() == bits)?).ok()
}

fn address(call: &Invocation<'_, '_>, position: usize) -> Fallible<IpAddr> {
    match &call.arguments[position] {
        Val::Ip(address) => Ok(*address),
        other => other.as_text().and_then(|text| parse_address(text).ok_or_else(|| call.unparsed(text))),
    }
}

fn network(call: &Invocation<'_, '_>, position: usize) -> Fallible<IpNet> {
    match &call.arguments[position] {
        Val::Cidr(network) => Ok(*network),
        other => other.as_text().and_then(|text| parse_network(text).ok_or_else(|| call.unparsed(text))),
    }
}
