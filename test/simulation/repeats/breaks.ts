const ADVANCE = 'policy/event/advance.ts';

/** One for each rule that leaves the right last word at a receiver that drops repeats. */
export const REPEAT_BREAKS = [
  ['what follows a replayed notification keeps its key', ADVANCE, 'parked.position < last', 'false'],
  ['a resolve that has gone early keeps its key', ADVANCE, 'firing.position < position', 'false'],
  [
    'a former address is never sent a new key',
    'policy/event/keys.ts',
    'closes?.keyVersion ?? keyVersionAt(rows, id, address)',
    'closes ? 0 : keyVersionAt(rows, id, address)',
  ],
  [
    'a resolve that ends a second incident keeps its key',
    ADVANCE,
    '?? Infinity) < incident.number',
    '?? Infinity) < 0',
  ],
  ['a fallback takes such a resolve for a duplicate', 'policy/event/order.ts', 'isAgain || ', ''],
  ['a milder firing follows the one that has passed it', ADVANCE, 'if (later) {', 'if (false) {'],
  [
    'a milder firing is dropped, though it is the latest',
    'policy/event/pending.ts',
    'message.endTime <= endTime',
    'true',
  ],
];
