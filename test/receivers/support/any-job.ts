import fc from 'fast-check';
import { job } from '../../support/jobs.js';

export const LINK = 'https://app.example.com/alerts?id=1&from=2';
export const FAMILY = '👨‍👩‍👧';

const awkward = fc.constantFrom(
  ...'&<>"\\\n \0漢😀\ud83d%#{|[\u200b\u0085',
  ...[
    '&amp;',
    '<@',
    '](',
    '@here',
    '@a',
    '```',
    '\x1b[31m',
    FAMILY,
    'http://a.b/',
    'https://grafana/?&',
    '../',
  ],
);
const piece = fc.oneof(awkward, awkward, fc.string({ unit: 'binary', maxLength: 6 }));
const anyText = (longest) =>
  fc
    .tuple(fc.array(piece, { maxLength: 4 }), fc.oneof(fc.nat(3), fc.nat(300), fc.nat(longest)))
    .map(([pieces, times]) => pieces.join('').repeat(times).slice(0, longest));
const anyTime = fc.oneof(
  fc.integer({ min: 1.7e12, max: 1.8e12 }),
  fc.maxSafeNat().map((time) => time % 8.64e15),
);

export const anyJob = fc
  .record({
    eventId: fc.oneof(
      fc.constant('e1'),
      anyText(600).map((text) => text || 'e'),
    ),
    state: fc.constantFrom('ALERT', 'ALERT', 'OK', 'INSUFFICIENT_DATA'),
    group: anyText(400),
    message: fc.record({
      title: anyText(5000),
      body: anyText(100_000),
      link: fc
        .tuple(fc.constantFrom('', LINK, 'http://grafana/', 'https://'), fc.oneof(anyText(20), anyText(2500)))
        .map((parts) => parts.join('')),
      labels: fc.dictionary(anyText(80), anyText(200), { maxKeys: 40, size: 'medium' }),
      severity: fc.constantFrom('critical', 'warning'),
      startTime: anyTime,
      endTime: anyTime,
    }),
  })
  .map(({ eventId, state, ...rest }) => job(eventId, state, rest));
