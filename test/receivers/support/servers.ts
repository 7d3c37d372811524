import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { onTestFinished } from 'vitest';
import { startReceiver } from '../../support/receiver.js';

export async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}

/** A receiver behind TLS. */
export async function startTlsReceiver({ cert, key }, options = {}) {
  const { server, requests } = await startReceiver();
  const { port } = await listen(
    createTlsServer({ cert, key, ...options }, (socket) => server.emit('connection', socket)),
  );
  return { requests, port, url: `https://127.0.0.1:${port}/hook` };
}

/** A CONNECT proxy that reaches only 127.0.0.1. `answer(target)` gives a status, or nothing to stay silent. `port` replaces the target's. */
export async function startProxy(answer = () => 200, port = undefined) {
  const tunnels = [];
  const server = createServer().on('connect', ({ url, headers }, client) => {
    tunnels.push({ target: url, headers });
    const status = answer(url);
    if (status === undefined) return client.resume().on('end', () => client.destroy());
    if (status !== 200) return client.end(`HTTP/1.1 ${status} No\r\ncontent-length: 0\r\n\r\n`);
    const upstream = connect(port ?? Number(url.split(':').at(-1)), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', () => client.destroy());
    client.on('close', () => upstream.destroy());
  });
  const own = await listen(server);
  return { url: `http://127.0.0.1:${own.port}`, tunnels, sockets: own.sockets };
}
