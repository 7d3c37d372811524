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
    'a firing that has passed a milder one is not sent again',
    ADVANCE,
    '!row || !isUndone(',
    'true || !isUndone(',
  ],
  [
    'a firing that is sent again is the same one',
    'policy/event/repeat.ts',
    'message.endTime + ways.length - 1',
    'message.endTime',
  ],
];
