import { context, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { afterAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { job } from '../support/jobs.js';
import { eventually, startStack } from '../support/local.js';
import { startReceiver } from '../support/receiver.js';

const exporter = new InMemorySpanExporter();
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
trace.setGlobalTracerProvider(
  new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
);
beforeEach(() => exporter.reset());
// Other files share this worker, and a span's id would draw on the simulation's seeded chance.
afterAll(() => {
  trace.disable();
  context.disable();
});

const deliveries = () =>
  exporter.getFinishedSpans().filter(({ name }) => name === 'alerts.notification_delivery');

async function failingOnce() {
  const receiver = await startReceiver(() => (receiver.requests.length === 1 ? 503 : 200));
  const local = await startStack();
  await local.admin.putDestination({ id: 'ops', service: 'generic', url: `${receiver.url}/hush-hush` });
  return local.dispatcher;
}

it('makes each attempt a root span, linked to the evaluation and free of the URL', async () => {
  const evaluation = await trace.getTracer('test').startActiveSpan('evaluation', async (span) => {
    // Started inside the span, so that the handler has a parent to refuse.
    await (await failingOnce()).dispatch(job());
    span.end();
    return span.spanContext();
  });
  await eventually(() => expect(deliveries()).toHaveLength(2));
  expect(deliveries().map(({ status }) => status.code)).toEqual([SpanStatusCode.ERROR, SpanStatusCode.UNSET]);
  for (const span of deliveries()) {
    expect(span.parentSpanContext).toBeUndefined();
    expect(span.links).toMatchObject([
      { context: { traceId: evaluation.traceId, spanId: evaluation.spanId } },
    ]);
    expect(span.attributes['alertpost.destination.id']).toBe('ops');
    expect(JSON.stringify([span.attributes, span.status, span.events])).not.toContain('hush-hush');
  }
});

it("links nothing for a dispatch outside any span, and writes nothing to its caller's output", async () => {
  const spies = [
    ...['log', 'info', 'warn', 'error'].map((level) => vi.spyOn(console, level)),
    ...[process.stdout, process.stderr].map((stream) => vi.spyOn(stream, 'write')),
  ];
  onTestFinished(() => vi.restoreAllMocks());
  const dispatcher = await failingOnce();
  await dispatcher.dispatch(job());
  await eventually(() => expect(deliveries()).toHaveLength(2));
  await dispatcher.drainDeliveryFailures('a1');
  expect(deliveries().flatMap(({ links }) => links)).toEqual([]);
  expect(spies.flatMap((spy) => spy.mock.calls)).toEqual([]);
});
