import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

// Node can read certificates but not issue them, so this writes the little DER that RFC 5280 requires.
function der(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = content.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(0x06, Buffer.from(hex, 'hex'));
const commonName = (name) => sequence(der(0x31, sequence(oid('550403'), der(0x0c, name))));
const ECDSA_WITH_SHA256 = sequence(oid('2a8648ce3d040302'));
const IS_AUTHORITY = sequence(oid('551d13'), der(0x04, sequence(der(0x01, [0xff]))));

function alternativeName(host) {
  const name = /^[\d.]+$/.test(host) ? der(0x87, host.split('.').map(Number)) : der(0x82, host);
  return sequence(oid('551d11'), der(0x04, sequence(name)));
}

function certify(name, extension, issuer, notAfter = '99991231235959Z') {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signed = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    ECDSA_WITH_SHA256,
    commonName(issuer?.name ?? name),
    sequence(der(0x17, '200101000000Z'), der(0x18, notAfter)),
    commonName(name),
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(extension)),
  );
  const signature = der(0x03, [0], sign('sha256', signed, issuer?.key ?? privateKey));
  const cert = new X509Certificate(sequence(signed, ECDSA_WITH_SHA256, signature)).toString();
  return { name, cert, key: privateKey.export({ type: 'pkcs8', format: 'pem' }) };
}

/** A new private CA. `issue` gives the `cert` and `key` of a server. */
export function createAuthority(name = 'Test CA') {
  const root = certify(name, IS_AUTHORITY);
  return { ca: root.cert, issue: (host, notAfter) => certify(host, alternativeName(host), root, notAfter) };
}
