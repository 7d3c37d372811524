const assert = require('node:assert/strict');
const { once } = require('node:events');
const { createServer } = require('node:http');

/** Delivers a job through each dispatcher of the installed package. */
module.exports = async (main, inProcess, { startLocal }) => {
  const server = createServer((request, response) => request.resume().on('end', () => response.end()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const ops = {
    id: 'ops',
    service: 'generic',
    url: `http://127.0.0.1:${server.address().port}/hook`,
    // A template, since Handlebars is loaded on first use.
    body: '{"text": "{{title}}"}',
  };
  const local = await startLocal();
  await local.admin.putDestination(ops);
  const options = { destinations: [ops], allowedHosts: ['127.0.0.0/8'] };
  for (const dispatcher of [
    local.dispatcher,
    new inProcess.InProcessNotificationDispatcher(options),
    new inProcess.InlineNotificationDispatcher(options),
  ]) {
    const arrival = once(server, 'request', { signal: AbortSignal.timeout(60_000) });
    await dispatcher.dispatch({
      eventId: 'cpu',
      channel: { type: 'webhook', webhookId: 'ops' },
      message: { title: 'CPU high', state: 'ALERT', startTime: new Date(), endTime: new Date() },
    });
    await arrival;
    // Every entry throws the class that the main one exports.
    await assert.rejects(dispatcher.dispatch({}), main.AlertpostError);
    await dispatcher.shutdown(10_000);
  }
  await local.stop();
  server.close();
};
