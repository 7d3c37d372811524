import { describe, expect, it } from 'vitest';
import { addressGuard } from '../../functions/receivers/http/guard.js';
import { startReceiver } from '../support/receiver.js';
import { mockDns, sender, withHost } from './support/send.js';

// These addresses are only ever text given to a pure function. Nothing connects to them.
describe('the judgement of an address', () => {
  const { refusal } = addressGuard([]);

  it.each(
    Object.entries({
      loopback:
        '127.0.0.1 127.255.255.254 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 ::1 0:0:0:0:0:0:0:1 ::ffff:7f00:1',
      private:
        '10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 ::ffff:10.0.0.1 ::FFFF:C0A8:101 64:ff9b::a00:1',
      'link-local': '169.254.0.1 169.254.169.254 ::ffff:169.254.0.1 fe80::1 fe80::1%eth0',
      'unique-local': 'fc00::1 fd00:ec2::254',
      'carrier-grade-nat': '100.64.0.0 100.127.255.255',
      multicast: '224.0.0.1 239.255.255.255 ff02::1',
      unspecified: '0.0.0.0 0.1.2.3 ::',
      broadcast: '255.255.255.255',
      reserved: '240.0.0.1 192.0.0.1 192.0.2.1 198.18.0.1 203.0.113.1 2001:db8::1 ::7f00:1 4000::1',
    }),
  )('refuses %s addresses', (range, addresses) => {
    for (const address of addresses.split(' ')) expect(refusal(address), address).toBe(range);
  });

  it.each(['2002:7f00:1::', '2001::1', '64:ff9b:1::a00:1', '::ffff:0:a00:1', 'fec0::1', '::127.0.0.1'])(
    'refuses %s, which can lead to a private network',
    (address) => expect(refusal(address)).toBeTypeOf('string'),
  );

  it.each(['8.8.8.8', '172.32.0.1', '100.128.0.0', '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808'])(
    'allows the public address %s',
    (address) => expect(refusal(address)).toBeUndefined(),
  );

  it('exempts what allowedHosts names, and nothing beside it', () => {
    const guard = addressGuard(['10.1.0.0/16', '192.168.0.5', 'fd00::/64', 'hooks.internal']);
    const addresses = [
      '10.1.2.3',
      '::ffff:10.1.2.3',
      '10.2.0.1',
      '192.168.0.5',
      '192.168.0.6',
      'fd00::9',
      'fd01::9',
    ];
    expect(addresses.filter(guard.refusal)).toEqual(['10.2.0.1', '192.168.0.6', 'fd01::9']);
    const names = ['hooks.internal', 'HOOKS.internal.', 'a.hooks.internal', 'hooks.internal.test'];
    expect(names.filter(guard.allowsName)).toEqual(['hooks.internal', 'HOOKS.internal.']);
  });
});

describe('an attempt at a loopback receiver', () => {
  it.each([
    '127.0.0.1',
    '127.1',
    '2130706433',
    '0x7f000001',
    '0177.0.0.1',
    '[::ffff:127.0.0.1]',
    'hooks.test',
  ])('is refused before it connects, as %s', async (host) => {
    mockDns({ 'hooks.test': ['127.0.0.1'] });
    const { url, server } = await startReceiver();
    let connections = 0;
    server.on('connection', () => connections++);
    expect(await sender({ url: withHost(url, host) }, { allowedHosts: [] })()).toEqual({
      kind: 'rejected',
      failure: {
        code: 'blocked_address',
        message: 'its address is blocked (loopback); allowedHosts can allow it',
      },
    });
    expect(connections).toBe(0);
  });

  it.each(['hooks.test', '127.0.0.1', '127.0.0.0/8'])('goes when allowedHosts has %s', async (entry) => {
    mockDns({ 'hooks.test': ['127.0.0.1'] });
    const { url } = await startReceiver();
    const send = sender({ url: withHost(url, 'hooks.test') }, { allowedHosts: [entry] });
    expect((await send()).kind).toBe('delivered');
  });

  it('judges the name once for each connection, and uses that answer', async () => {
    const names = { 'hooks.test': ['127.0.0.1'] };
    const lookup = mockDns(names);
    const { url } = await startReceiver(() => ({ status: 200, headers: { connection: 'close' } }));
    const send = sender({ url: withHost(url, 'hooks.test') }, { allowedHosts: ['127.0.0.1'] });
    expect((await send()).kind).toBe('delivered');
    names['hooks.test'] = ['::1'];
    expect((await send()).failure.code).toBe('blocked_address');
    expect(lookup).toHaveBeenCalledTimes(2);
  });

  it("never falls back on a name's blocked address", async () => {
    mockDns({ 'hooks.test': ['127.0.0.1', '::1'] });
    const { url, requests } = await startReceiver();
    const send = sender({ url: withHost(url, 'hooks.test') }, { allowedHosts: ['::1'] });
    expect((await send()).failure.code).toBe('network');
    expect(requests).toEqual([]);
  });
});
