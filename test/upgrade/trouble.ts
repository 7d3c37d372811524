import { job } from '../support/jobs.js';

/** Leaves something of every kind in a stack, through the dispatcher and the admin that it is given. */
export async function makeTrouble({ moods, pass }, dispatcher, admin) {
  const send = (title, state, to) =>
    dispatcher.dispatch(job(title.split(' ')[0], state, { to, message: { title } }));
  const put = (id, rest) =>
    admin.putDestination({ id, service: 'generic', url: `https://${id}.test/`, ...rest });
  for (const id of ['backup', 'off', 'gone', 'picky']) await put(id);
  await put('ops', { fallbackId: 'backup' });
  await admin.disable('off').then(() => pass(2));
  await send('healthy firing', 'ALERT', 'ops').then(() => pass(5));
  moods.set('ops', 503).set('gone', 404).set('picky', 400);
  await send('exhausted resolve', 'OK', 'ops').then(() => pass(3700));
  await send('waiting firing', 'ALERT', 'ops');
  await send('disabled firing', 'ALERT', 'off');
  await send('refused firing', 'ALERT', 'gone');
  await send('refused resolve', 'OK', 'gone');
  await send('unfit firing', 'ALERT', 'picky');
  await send('unknown firing', 'ALERT', 'nobody').then(() => pass(90));
  await send('waiting resolve', 'OK', 'ops').then(() => pass(5));
}
