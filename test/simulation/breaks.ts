const ADVANCE = 'policy/event/advance.ts';
const OWED = 'policy/event/owed.ts';
const INCIDENT = 'policy/event/incident.ts';
const PENDING = 'policy/event/pending.ts';
const ALERT = 'policy/alert/alert.ts';
const LISTING = 'policy/alert/listing.ts';
const LEASE = 'policy/alert/lease.ts';
const LEASED = 'policy/alert/leased-alert.ts';
const DESCRIBE = 'admin/alerts/describe.ts';

/** One for each rule of the incident. */
const OF_THE_INCIDENT = [
  ['an address that did not answer is not owed', ADVANCE, "outcome.kind === 'retryable' &&", 'false &&'],
  ['a former address is not told', OWED, '(isLast || reference)', 'false'],
  [
    'the fallback never gets the resolve',
    ADVANCE,
    "if (one.kind === 'fallback') queueForFallback(",
    'if (false) queueForFallback(',
  ],
  ['a resolve follows the new rules', ADVANCE, 'if (targets.length > 0) {', 'if (false) {'],
  [
    'a recipient that has been told stays owed',
    ADVANCE,
    "release(event, ({ kind }) => kind === 'fallback');",
    '',
  ],
  [
    "a former address's failures are its destination's",
    'contract/messages/ids.ts',
    'closes.isFormer ? `',
    'false ? `',
  ],
  ['an open incident is kept for 30 days', 'store/event/events.ts', 'isOpen(record) ?', 'false ?'],
  [
    'an edit forgets the former address',
    'receivers/former.ts',
    'kept.length > 0 ? kept : undefined',
    'undefined',
  ],
  [
    'each way has a state of its own',
    'contract/messages/ids.ts',
    ': eventKeyAt(destinationId, eventId)',
    ': hashOf(destinationId, eventId, via.copyOf, via.routedBy, 0)',
  ],
  ['one way ends what another still fires', INCIDENT, 'Object.keys(ways).length > 0', 'false'],
  [
    'a new incident joins one that a way is behind with',
    ADVANCE,
    'overdueResolve(event.record, way)',
    'undefined',
  ],
  [
    'an overdue resolve goes while its new firing is muted',
    ADVANCE,
    'holdOfOverdue(event, resolve)',
    'undefined',
  ],
  [
    'a change is heard once for each way',
    'policy/event/order.ts',
    "? 'shared' : 'live'",
    "? 'live' : 'live'",
  ],
  ['a digest leaves a message at FIRING', ADVANCE, 'unedited(incident.owed, place, entry, reference)', '[]'],
  ['a firing waits behind a failed resolve', ADVANCE, 'of failedResolves(event))', 'of [])'],
  [
    'a new incident edits the old message',
    OWED,
    'known.findLast((one) => one.incident === incident)',
    'known.at(-1)',
  ],
  [
    'a test message is part of its event',
    'contract/messages/ids.ts',
    "message.state === 'INSUFFICIENT_DATA';",
    'false;',
  ],
  [
    'a bare resolve shows nothing of its firing',
    'policy/event/request.ts',
    "story.change !== 'resolve' || !shown",
    'true',
  ],
  [
    'a mute drops the resolve of an incident that was sent',
    PENDING,
    'owed.every(isFormer) ?',
    'owed.every(Boolean) ?',
  ],
  [
    'a doubtful firing is dropped',
    ALERT,
    "[{ kind: 'wait', update, until: update.receivedAt + BLUR_MS }]",
    '[]',
  ],
  ['each replica has an incident', ALERT, 'alert.since + BLUR_MS', 'alert.since'],
  ['a new outage after a lost resolve is a repeat', INCIDENT, 'known === theirs', 'true'],
];

/** For the list of alerts, and resolves by hand. */
const OF_THE_LIST = [
  [
    'an update that the list could not take is lost',
    'deliver/alert/listing.ts',
    'await worker.queue.send(encodeListUpdate(update));',
    '',
  ],
  ["a route's hop is told", DESCRIBE, "takenBy === 'route' || ", ''],
  [
    'a firing is listed late',
    'deliver/event/effects.ts',
    'listAlert(invocation.worker, effect.update)',
    'new Promise((resolve) => setTimeout(resolve, 6000)).then(() => listAlert(invocation.worker, effect.update))',
  ],
  ['a crash keeps a change from the list', ADVANCE, 'isNews || isBack ||', 'isNews ||'],
  [
    "a route's copy is listed as an alert",
    ADVANCE,
    "wayOf(envelope) !== '' || envelope.closes",
    'envelope.closes',
  ],
  [
    "one destination's resolve ends an alert that fires at another",
    LISTING,
    'if (severity) return withSeverity(',
    'if (false) return withSeverity(',
  ],
  [
    'an alert is listed with its latest severity, not its worst',
    LISTING,
    'worstOf(to) ?? severity',
    'severity',
  ],
  [
    'the list has the oldest alert first',
    'store/alert/listing.ts',
    'newestFirst(listing.since)',
    'listing.since',
  ],
  [
    'status counts every alert as critical',
    'admin/alerts/list.ts',
    'counts[severity] = Math.min(counts[severity] + 1',
    'counts.critical = Math.min(counts.critical + 1',
  ],
  [
    'a late page is told at the time of its dispatch',
    DESCRIBE,
    '{ outcome, at, lastErrorMessage } = page',
    '{ outcome, dispatchedAt: at, lastErrorMessage } = page',
  ],
  [
    'those that a route or a fallback told are left out',
    'store/event/alert-events.ts',
    'events.flatMap(copiesOf)',
    '[]',
  ],
  [
    'a resolve by hand reaches one destination',
    'admin/alerts/resolve.ts',
    'return open.map(',
    'return open.slice(0, 1).map(',
  ],
  [
    "a source's reminder reopens nothing after a resolve by hand",
    ALERT,
    "if (alert.state === 'ended') return reopen(alert, input.update, now);",
    "if (alert.state === 'ended') return { alert, effects: [] };",
  ],
  [
    'a resolve by hand that comes again is dropped',
    ADVANCE,
    'id !== lastId && isResolvedSince',
    'isResolvedSince',
  ],
];

/** For alerts from Prometheus. */
const OF_THE_LEASE = [
  [
    'a lease ends before its endsAt',
    LEASE,
    'endsAt + Math.floor(SPARE_LEASES * lengthMs)',
    'endsAt - Math.floor(lengthMs / 4)',
  ],
  ['a lease outlasts its endsAt by three leases', LEASE, 'SPARE_LEASES * lengthMs', '3 * lengthMs'],
  ['a resend renews no lease', LEASE, '|| endsAt > lease.until', ''],
  ['a lease runs out in an outage of ours', LEASE, 'return until > at ?', 'return false ?'],
  ['a resend pings', LEASED, 'return belongs(alert, update)', 'return false'],
  ['a restart within a lease pings', LEASED, '|| receivedAt <= until', ''],
  [
    "one replica's resolve ends the other's lease",
    LEASED,
    'if (Object.keys(leases).length > 0)',
    'if (false)',
  ],
  [
    "one replica's silence ends the other's lease",
    LEASED,
    'left.length > 0',
    'left.length === Object.keys(alert.leases).length',
  ],
  [
    'a resend reopens nothing after a resolve by hand',
    LEASED,
    'const { job, annotations, replica, time, receivedAt } = update;',
    "const { job, annotations, replica, time, receivedAt } = update;\n  if (alert.state === 'ended' && time < alert.end.at) return { alert, effects: [] };",
  ],
];

/** Ways to break the product, each as its name, a file, and a text in it with its replacement. */
export const BREAKS = [
  ...OF_THE_INCIDENT,
  ...OF_THE_LIST,
  ...OF_THE_LEASE,
  [
    'supersession drops changes of state',
    PENDING,
    "return news.state === 'OK' && isRepeat(",
    'return true || isRepeat(',
  ],
  ['a critical firing gives way to a warning', PENDING, 'bySeverity(news, entry) <= 0', 'true'],
  ['the fallback is never sent', 'policy/event/fallback.ts', 'if (to === undefined)', 'if (to !== null)'],
  [
    'health never records a failure',
    'deliver/event/effects.ts',
    'attempt && store.health.failed(attempt)',
    'false',
  ],
  ['the streak is never reset', 'health/writer.ts', 'resetStreak(item, success.at)', 'item'],
  ['a failure is not shown on its alert', 'deliver/event/effects.ts', 'alertKeysOf(entry).map(', '[].map('],
  [
    'feedback is never cleared',
    'store/event/feedback.ts',
    'await this.#table.delete(openKey(this.#alertKey, eventKey));',
    '',
  ],
  [
    'the newest that is pending goes first',
    ADVANCE,
    'const [entry] = liveEntries(event);',
    'const entry = liveEntries(event).at(-1);',
  ],
  ['a redriven message is never overtaken', 'policy/event/order.ts', "redriven === 'no' ||", 'true ||'],
  [
    'a message that comes again is sent again',
    'policy/event/order.ts',
    'const { replay, origin } = envelope;',
    "const { replay, origin } = envelope;\n  if (receiveCount > 1) return 'live';",
  ],
  [
    'each attempt has a new key',
    'receivers/http/call.ts',
    "['idempotency-key'] = key",
    "['idempotency-key'] = String(Math.random())",
  ],
  ['a held job is not stored', 'deliver/event/effects.ts', 'held.putJobs(pending),', ''],
  [
    'deliver never wakes the scheduler',
    'deliver/batch/release.ts',
    'results.flatMap((result) => result.wakes)',
    '[]',
  ],
  [
    'probes are not capped',
    'policy/scheduler/probe.ts',
    'settings.probeEverySeconds ?? Infinity',
    'Infinity',
  ],
  [
    'an open circuit holds first attempts',
    'policy/event/decide.ts',
    "kind === 'disabled' || kind === 'paused'",
    "kind === 'disabled' || kind === 'paused' || kind === 'down'",
  ],
  [
    "a 429's pause is ignored",
    'policy/destination/health.ts',
    'if (pause && now < pause.until) return',
    'if (false) return',
  ],
  [
    'the scheduler never rests',
    'schedule/turns.ts',
    'wakeAt: decision.wakeAt',
    'wakeAt: Math.min(decision.wakeAt, Date.now() + 60_000)',
  ],
  [
    "Lambda's recursion is not allowed",
    'contract/stack/resources.ts',
    'schedule: { allowsRecursion: true }',
    'schedule: { allowsRecursion: false }',
  ],
  [
    "a receiver's answer is not redacted",
    'receivers/attempt.ts',
    'detail: maskReason(',
    'detail: failure.detail || maskReason(',
  ],
  [
    'discard drops nothing that waits',
    ADVANCE,
    'liveEntries(event).filter(({ position }) => position <= through)',
    '[]',
  ],
  ['the pace is ignored', 'deliver/send/slot.ts', "if ('kind' in target) return true;", 'return true;'],
  ['mutes are ignored', 'policy/hold/mute.ts', 'return from <= now && now < until;', 'return false;'],
  [
    "an event does not wait for its digest's outcome",
    'deliver/event/messages.ts',
    'digestId !== OWN_WORKER &&',
    'false &&',
  ],
];
