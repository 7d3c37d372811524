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
  [
    'a fallback takes such a resolve for a duplicate',
    'policy/event/order.ts',
    ' || isCopiedAgain(record, envelope)',
    '',
  ],
  [
    'a firing that has passed a milder one is not sent again',
    ADVANCE,
    '!row || !isUndone(',
    'true || !isUndone(',
  ],
  [
    'such a firing keeps its key',
    ADVANCE,
    'row.notes?.keyVersions });\n  set(event, { recent: withNewKeys(recent, [id]) });',
    'undefined });\n  set(event, { recent });',
  ],
];
