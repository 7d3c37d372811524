import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');

export interface AddressGuard {
  /** Whether `allowedHosts` names this host, whatever it resolves to. */
  allowsName(hostname: string): boolean;
  /** The kind of range that rules an address out, or nothing if it may be used. */
  refusal(address: string): string | undefined;
}

export function addressGuard(allowedHosts: readonly string[]): AddressGuard {
  const bare = (hostname: string): string => hostname.toLowerCase().replace(/\.$/, '');
  const names = new Set(allowedHosts.map(bare));
  const ranges = allowedHosts.flatMap((entry): [Address, number][] => {
    if (ipaddr.isValidCIDR(entry)) return [ipaddr.parseCIDR(entry)];
    if (!ipaddr.isValid(entry)) return [];
    const address = ipaddr.process(entry);
    return [[address, address.kind() === 'ipv4' ? 32 : 128]];
  });
  return {
    allowsName: (hostname) => names.has(bare(hostname)),
    refusal(text) {
      const address = carriedAddress(ipaddr.process(text));
      if (ranges.some((range) => range[0].kind() === address.kind() && address.match(range)))
        return undefined;
      const range = address.range();
      if (range !== 'unicast') return range.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
      return address.kind() === 'ipv6' && !address.match(GLOBAL_UNICAST) ? 'reserved' : undefined;
    },
  };
}

/** NAT64 is how an IPv6-only subnet reaches IPv4, so it is judged by the address inside. */
function carriedAddress(address: Address): Address {
  const isNat64 = address.kind() === 'ipv6' && address.match(ipaddr.parseCIDR('64:ff9b::/96'));
  return isNat64 ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}
