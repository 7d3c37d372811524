import { describe, expect, it } from 'vitest';
import { isOpen } from '../../../functions/policy/event/event.js';
import { A, B, Driver } from './driver.js';
import { AUTO_DISABLED, answer, DISABLED, DOWN, PAUSED, T } from './values.js';

const plain = (fields = {}) => new Driver(fields);
const pager = () => plain({ place: { address: A, keeps: 'key' } });
const chat = () => plain({ place: { address: A, keeps: 'message' } });
const withFallback = (fields = {}) =>
  plain({ destination: { id: 'ops', service: 'generic', fallbackId: 'backup' }, ...fields });
const route = (...targets) =>
  plain({ destination: { id: 'ops', service: 'route', rules: [] }, place: { address: '' }, targets });

const MOVED = { place: { address: B } };
const ROUTED = { routedBy: 'r' };
const WARNING = { message: { severity: 'warning' } };
const changes = ({ told }) => told.map(({ change }) => change);

describe('an incident', () => {
  it('opens with a firing, and closes when its resolve has been told', () => {
    const event = plain().job('F1', WARNING);
    expect(event.incident).toMatchObject({ state: 'firing', since: T, severity: 'warning' });
    expect(event.owed).toEqual([`address ${A}`]);
    event.job('R1');
    expect(event.sent).toEqual(['F1', 'R1']);
    expect(event.incident).toMatchObject({ state: 'closed', owed: [] });
  });

  it('is one from its first firing to its resolve', () => {
    const event = plain().job('F1', WARNING).job('F2', WARNING).jobs('F3', 'R1', 'F4');
    expect(changes(event)).toEqual(['new', 'repeat', 'escalation', 'resolve', 'new']);
    expect(event.told.map(({ since }) => since - T)).toEqual([0, 0, 0, 0, 4]);
  });

  it('begins anew, and pings, when its sender names another', () => {
    const event = plain().job('F1', { incident: 1 }).job('F2', { incident: 1 }).job('F3', { incident: 2 });
    expect(changes(event)).toEqual(['new', 'repeat', 'new']);
  });

  it('keeps its item alive while it is open or owes anything', () => {
    expect(isOpen(plain({ status: 404 }).job('F1').record)).toBe(true);
    expect(isOpen(plain().job('F1').set(MOVED).job('R1').record)).toBe(true);
    expect(isOpen(plain().jobs('F1', 'R1').record)).toBe(false);
  });

  it("shows its firing's body, labels and severity in a resolve that lacks them", () => {
    const message = { body: '97%', labels: { host: 'web-1' }, severity: 'warning' };
    expect(plain().job('F1', { message }).job('R1').told[1]).toMatchObject({ state: 'OK', ...message });
  });

  it('is not opened by a test message', () => {
    const event = plain().job('Test', { message: { state: 'INSUFFICIENT_DATA' } });
    expect(changes(event)).toEqual(['test']);
    expect(isOpen(event.record)).toBe(false);
  });

  it('is not needed for a resolve to be sent', () => {
    expect(plain().job('R1').sent).toEqual(['R1']);
  });
});

describe('an address', () => {
  it.each([
    [200, true],
    [503, true],
    [429, false],
    [404, false],
    [400, false],
  ])('that answers a firing with %i is owed the resolve: %s', (status, isOwed) => {
    expect(plain({ status }).job('F1').owed).toEqual(isOwed ? [`address ${A}`] : []);
  });

  it('stays owed until it has taken the resolve', () => {
    const event = plain({ answers: [200, 503] }).jobs('F1', 'R1');
    expect([event.incident.state, event.owed]).toEqual(['resolving', [`address ${A}`]]);
    expect(event.pass(2).turn().incident).toMatchObject({ state: 'closed', owed: [] });
  });

  it('is owed if a worker that died may have sent it the firing', () => {
    const event = plain().crashAfter(2).job('F1');
    expect([event.sent, event.owed]).toEqual([['F1'], []]);
    event.set(MOVED).again([{ address: A }, { address: B }]);
    expect(event.job('R1').copies).toEqual([`R1 to ${A}`]);
  });
});

describe('a former address', () => {
  const moved = (fields = {}) =>
    plain()
      .job('F1')
      .set({ ...MOVED, ...fields })
      .job('R1');
  const closes = {
    eventKey: 'owner',
    groupId: 'g',
    address: A,
    incident: 1,
    position: 1,
    keyVersion: 0,
    isFormer: true,
  };
  const closing = (status) => plain({ destinationId: `ops/former-${A}`, status }).job('R1', { closes });
  const TOLD = {
    groupId: 'g',
    turn: { purpose: 'told', destinationId: 'ops', eventKey: 'owner', closes },
  };

  it('gets the resolve on its own, and the present one gets it too', () => {
    const event = moved();
    expect([event.copies, event.sent]).toEqual([[`R1 to ${A}`], ['F1', 'R1']]);
    expect(event.of('copy')[0].envelope.closes).toMatchObject({ address: A, isFormer: true });
  });

  it('has its resolve queued before the present one is tried, or anything is saved', () => {
    expect(moved().order('copy', 'request', 'save')).toMatchObject({ 0: 'copy', 1: 'request', 2: 'save' });
  });

  it('is not kept waiting by a present one that fails, nor told again with each retry', () => {
    expect(moved({ status: 503 }).pass(2).turn().copies).toEqual([`R1 to ${A}`]);
  });

  it('is sent nothing while an operator has disabled the destination', () => {
    const event = moved({ health: DISABLED });
    expect([event.copies, event.owed]).toEqual([[], [`address ${A}`]]);
  });

  it('leaves when it has been told', () => {
    const event = moved();
    expect(event.owed).toEqual([`address ${A}`]);
    expect(event.turn('told', event.of('copy')[0].envelope).owed).toEqual([]);
  });

  it('stays owed a later incident than the one whose end it was told', () => {
    const event = moved();
    const [{ envelope }] = event.of('copy');
    event.set({ place: { address: A } }).job('F2');
    expect(event.turn('told', envelope).owed).toEqual([`address ${A}`]);
  });

  it('stays owed a resolve that it is sent again, when the first reports late', () => {
    const event = plain({ status: 503 }).jobs('F1', 'R1').set(MOVED).pass(60).turn();
    const [{ envelope }] = event.of('copy');
    for (const address of [A, B]) event.set({ place: { address } }).pass(60).turn();
    expect(event.turn('told', envelope).owed).toContain(`address ${A}`);
  });

  it('delays no new firing, which is saved first so that its resolve can stop, and leaves it owed', () => {
    const event = moved().job('F2');
    expect(event.order('save', 'request').slice(0, 2)).toEqual(['save', 'request']);
    expect(event.job('R2').copies).toEqual([`R1 to ${A}`, `R2 to ${A}`]);
  });

  it('reports that it has been told before that is saved', () => {
    const event = closing(200);
    expect(event.of('sendTurn')).toMatchObject([TOLD]);
    expect(event.order('sendTurn', 'save')[0]).toBe('sendTurn');
  });

  it('is tried for a day, and then held for an operator and still owed', () => {
    const event = closing(404).pass(86_399).turn('probe');
    expect(event.pending).toMatchObject([{ status: { awaits: 'destination' } }]);
    event.pass(1).turn('probe');
    expect(event.pending).toMatchObject([{ status: { kind: 'parked', awaits: 'operator' } }]);
    expect(event.of('sendTurn')).toEqual([]);
  });

  it('is sent no resolve once its event fires again', () => {
    const event = closing(503);
    const owner = {
      incident: { state: 'firing', owed: [{ kind: 'address', address: A, resolved: 1 }] },
      last: 2,
    };
    event.set({ status: 200, owner }).pass(60).turn();
    expect([event.sent, event.waiting]).toEqual([['R1'], []]);
  });

  it.each([
    [[], ['R1']],
    [[{ kind: 'address', address: A, resolved: 1, keyVersion: 0 }], ['R1', 'R1']],
    [[{ kind: 'address', address: A, resolved: 1, keyVersion: 1 }], ['R1']],
  ])('is sent an old resolve only while its event still owes it that: %j', (owed, sent) => {
    const owner = { incident: { state: 'closed', owed }, last: 3 };
    expect(closing(503).set({ status: 200, owner }).pass(60).turn().sent).toEqual(sent);
  });
});

describe('a new firing', () => {
  const afterFailedResolve = (event, ...answers) =>
    event.set({ answers: [200, ...answers] }).jobs('F1', 'R1', 'F2');

  it.each([503, 404])('does not wait behind a resolve that got a %i, and pings', (status) => {
    const event = afterFailedResolve(plain(), status);
    expect([event.sent, event.waiting]).toEqual([['F1', 'R1', 'F2'], []]);
    expect(changes(event).at(-1)).toBe('new');
    expect(event.history).toEqual(['F1 delivered', 'R1 superseded', 'F2 delivered']);
  });

  it('is sent only once the cancelled resolve is out of the stored list', () => {
    const event = afterFailedResolve(plain(), 503);
    expect(event.order('save', 'store', 'request').slice(0, 3)).toEqual(['save', 'store', 'request']);
    expect(event.of('store')[0].ended).toMatchObject([{ title: 'R1' }]);
    expect(event.of('save')[0].claims).toBe(true);
  });

  it("leaves the cancelled resolve's recipient owed", () => {
    expect(afterFailedResolve(plain(), 503, 404).owed).toEqual([`address ${A}`]);
  });

  it('waits behind a resolve that only a pause holds', () => {
    expect(afterFailedResolve(plain(), 429).turn().sent).toEqual(['F1', 'R1', 'R1', 'F2']);
  });

  it('cancels nothing while it is muted', () => {
    const event = plain({ answers: [200, 503] }).jobs('F1', 'R1');
    expect(event.set({ isMuted: true }).job('F2').waiting).toEqual(['R1 retrying', 'F2 onHold']);
  });

  it.each([200, 503, 404])(
    'first tries the old resolve once where incidents are kept by key: %i',
    (status) => {
      const event = afterFailedResolve(pager(), 503, status, 503);
      expect(event.pass(2).turn().sent).toEqual(['F1', 'R1', 'the old resolve', 'F2', 'F2']);
    },
  );

  it('saves that try before it is sent', () => {
    const event = afterFailedResolve(pager(), 503);
    const order = event.order('request', 'save', 'recordRequest');
    expect(order.slice(order.indexOf('request')).slice(0, 4)).toEqual([
      'request',
      'save',
      'recordRequest',
      'request',
    ]);
  });

  it('does not count a 429 as that try', () => {
    const event = afterFailedResolve(pager(), 503, 429);
    expect(event.sent.slice(2)).toEqual(['the old resolve', 'the old resolve', 'F2']);
  });

  it('tries no old resolve after one that was delivered', () => {
    expect(pager().jobs('F1', 'R1', 'F2').sent).toEqual(['F1', 'R1', 'F2']);
  });

  it('leaves an earlier message that says FIRING owed its edit', () => {
    const event = afterFailedResolve(chat(), 503).job('R2');
    expect(event.of('copy')).toMatchObject([
      { envelope: { closes: { reference: { ts: 'F1' }, isFormer: false } } },
    ]);
    expect(event.owed).toEqual([]);
  });
});

describe('several ways', () => {
  it.each([ROUTED, { copyOf: 'main' }])('bring a change that is heard once: %j', (way) => {
    const event = plain().job('F1').job('F1', way).job('R1').job('R1', way);
    expect([event.sent, event.incident.state]).toEqual([['F1', 'R1'], 'closed']);
  });

  it('fire while any does', () => {
    const event = plain().job('F1').job('F2', ROUTED).job('R1');
    expect([event.sent, event.incident.state]).toEqual([['F1', 'F2'], 'firing']);
    expect(event.job('R2', ROUTED).sent).toEqual(['F1', 'F2', 'R2']);
  });

  it('are not ended by one that never fired', () => {
    expect(plain().job('F1').job('R1', ROUTED).sent).toEqual(['F1']);
  });

  it('reopen nothing when one is a whole incident behind', () => {
    const event = plain().jobs('F1', 'R1').job('F1', ROUTED);
    expect(event.incident.state).toBe('closed');
    expect(event.job('R1', ROUTED).sent).toEqual(['F1', 'R1']);
  });

  it('are heard in order when one runs ahead into the next incident', () => {
    const event = plain().job('F1').job('F1', ROUTED).jobs('R1', 'F2', 'R2');
    for (const title of ['R1', 'F2', 'R2']) event.job(title, ROUTED);
    expect([event.sent, event.incident.state]).toEqual([['F1', 'R1', 'F2', 'R2'], 'closed']);
  });

  it("release the fallback once only another's copy fires", () => {
    const event = withFallback({ answers: [404] })
      .job('F1')
      .job('F1', { copyOf: 'backup' })
      .job('R1');
    expect(event.copies).toEqual(['F1 to backup', 'R1 to backup']);
  });

  it('let a copy fall back once it has also come on its own', () => {
    const event = withFallback({ status: 404 }).job('F1', { copyOf: 'main' });
    expect(event.copies).toEqual([]);
    expect(event.job('F1').copies).toEqual(['F1 to backup']);
  });
});

describe('the fallback', () => {
  it('gets a parked firing at once, and is saved as owed before that is queued', () => {
    const event = withFallback({ status: 404 }).job('F1');
    expect(event.order('save', 'copy', 'store').slice(0, 4)).toEqual(['save', 'copy', 'save', 'store']);
    expect(event.of('save')[0].record.incident.owed).toMatchObject([{ kind: 'fallback', id: 'backup' }]);
    expect(event.of('copy')).toMatchObject([{ to: ['backup'], envelope: { copyOf: 'ops' } }]);
  });

  it('gets an undelivered firing after a minute, and once', () => {
    const event = withFallback({ status: 503 }).job('F1');
    expect(event.pass(59).turn('review').copies).toEqual([]);
    expect(event.pass(1).turn('review').turn('review').copies).toEqual(['F1 to backup']);
  });

  it.each(['stillSending', 'postponed'])('gets a late firing on %s', (kind) => {
    const event = withFallback({ status: 503 }).job('F1').pass(60);
    expect(event.take({ kind, destination: event.destination }).copies).toEqual(['F1 to backup']);
  });

  it('gets the rest of the incident through the resolve, and no more', () => {
    const event = withFallback({ answers: [404] }).jobs('F1', 'F2', 'R1', 'F3');
    expect(event.copies).toEqual(['F1 to backup', 'F2 to backup', 'R1 to backup']);
  });

  it('has its resolve queued before it is saved as told, and before any attempt', () => {
    const event = withFallback({ answers: [404] }).jobs('F1', 'R1');
    expect(event.order('copy', 'save', 'request')[0]).toBe('copy');
  });

  it.each([undefined, 'other'])('gets the resolve although fallbackId has become %s', (fallbackId) => {
    const event = withFallback({ status: 404 }).job('F1');
    event.set({ destination: { ...event.destination, fallbackId } }).job('R1');
    expect(event.copies).toEqual(['F1 to backup', 'R1 to backup']);
  });
});

describe('a route', () => {
  it('saves its targets as owed before it passes a firing on, and calls it delivered after', () => {
    const event = route('db', 'pager').job('F1');
    expect(event.order('save', 'copy', 'request').slice(0, 3)).toEqual(['save', 'copy', 'save']);
    expect(event.of('save')[0].record).toMatchObject({
      delivered: 0,
      incident: { owed: [{ id: 'db' }, { id: 'pager' }] },
    });
    expect(event.of('copy')).toMatchObject([{ to: ['db', 'pager'], envelope: { routedBy: 'ops' } }]);
  });

  it('sends the resolve to all that got a firing, whatever the rules say now', () => {
    const event = route('db')
      .job('F1')
      .set({ targets: ['pager'] })
      .job('F2')
      .set({ targets: ['rest'] })
      .job('R1');
    expect(event.copies).toEqual(['F1 to db', 'F2 to pager', 'R1 to db', 'R1 to pager']);
    expect(isOpen(event.record)).toBe(false);
  });

  it.each([
    ['deleted', { destination: undefined, place: undefined }],
    ['disabled', { health: DISABLED }],
    ['a webhook', { destination: { id: 'ops', service: 'generic' }, ...MOVED }],
  ])('sends the resolve to its targets although it is now %s', (_, fields) => {
    expect(route('db').job('F1').set(fields).job('R1').copies).toEqual(['F1 to db', 'R1 to db']);
  });

  it('sends a resolve by the rules if no target is owed it', () => {
    expect(route('db').job('R1').copies).toEqual(['R1 to db']);
  });

  it('parks what no rule matches', () => {
    expect(route().job('F1').pending).toMatchObject([
      { status: { kind: 'parked', reason: 'rejected', failure: { code: 'unknown_destination' } } },
    ]);
  });
});

describe('a mute', () => {
  it('holds a firing with no failure and no fallback, until it ends', () => {
    const event = withFallback({ isMuted: true })
      .job('F1')
      .pass(2 * 86_400)
      .turn();
    expect([event.waiting, event.copies, event.of('store')[0].failures]).toEqual([['F1 onHold'], [], []]);
    expect(event.set({ isMuted: false }).turn().sent).toEqual(['F1']);
  });

  it('drops a firing with its resolve if nobody was sent it', () => {
    const event = plain({ isMuted: true }).jobs('F1', 'R1');
    expect([event.sent, event.history]).toEqual([[], ['F1 superseded', 'R1 superseded']]);
    expect(isOpen(event.record)).toBe(false);
  });

  it.each([200, 503])('lets the resolve through at once after a firing that got a %i', (status) => {
    const event = plain({ answers: [status] })
      .job('F1')
      .set({ isMuted: true })
      .jobs('F2', 'R1');
    expect(event.sent).toEqual(['F1', 'R1']);
  });
});

describe('what waits', () => {
  it('keeps a resolve behind a firing that is still being tried', () => {
    const event = plain({ answers: [503] }).jobs('F1', 'R1');
    expect(event.sent).toEqual(['F1']);
    expect(event.pass(2).turn().sent).toEqual(['F1', 'F1', 'R1']);
  });

  it('holds up nothing once it is parked', () => {
    expect(plain({ answers: [400] }).jobs('F1', 'R1').sent).toEqual(['F1', 'R1']);
  });

  it("gives way to a newer firing, which takes its place and its fallback's deadline", () => {
    const event = withFallback({ status: 503 }).job('F1').pass(30).job('F2');
    expect([event.sent, event.waiting]).toEqual([['F1'], ['F2 retrying']]);
    expect(event.pass(30).turn('review').copies).toEqual(['F2 to backup']);
  });

  it('gives way to a higher severity, which is tried at once', () => {
    expect(
      plain({ answers: [503] })
        .job('F1', WARNING)
        .job('F2').sent,
    ).toEqual(['F1', 'F2']);
  });

  it('is dropped for the resolve if it is only a repeat', () => {
    const event = plain({ answers: [200, 503] }).jobs('F1', 'F2', 'R1');
    expect(event.history).toEqual(['F1 delivered', 'F2 superseded', 'R1 delivered']);
  });

  it('is the last ten changes of an event that flaps', () => {
    const titles = [1, 2, 3, 4, 5, 6, 7].flatMap((n) => [`F${n}`, `R${n}`]);
    const event = plain({ health: PAUSED }).jobs(...titles);
    expect(event.pass(60).turn().sent).toEqual(titles.slice(-10));
  });

  it('is parked as exhausted after an hour', () => {
    const event = plain({ status: 503 }).job('F1');
    expect(event.pass(3599).turn('review').history).toEqual(['F1 waiting']);
    expect(event.pass(1).turn('review').history).toEqual(['F1 exhausted']);
  });

  it('is announced in the record before it is stored, and does not count as dealt with', () => {
    const event = plain({ status: 503 }).job('F1');
    expect(event.order('save', 'store').slice(0, 2)).toEqual(['save', 'store']);
    expect(event.of('save')[0].record).toMatchObject({ trouble: [expect.any(String)], sequence: '0' });
    expect(event.of('store')[0].failures).toMatchObject([{ attempt: { number: 1, outcome: answer(503) } }]);
  });

  it('is no trouble any more once all is delivered and swept', () => {
    expect(
      plain({ answers: [503] })
        .job('F1')
        .pass(2)
        .turn().record.trouble,
    ).toBeUndefined();
  });
});

describe('a job', () => {
  it('that is delivered is saved before its destination hears of the success', () => {
    expect(plain().job('F1').order('request', 'save', 'succeeded').slice(0, 3)).toEqual([
      'request',
      'save',
      'succeeded',
    ]);
  });

  it('that is dispatched again is counted, and not sent', () => {
    const event = plain().jobs('F1', 'R1', 'F1');
    expect([event.sent, event.incident.state]).toEqual([['F1', 'R1'], 'closed']);
    expect(event.of('reportDropped')).toMatchObject([{ why: 'duplicate' }]);
    expect(event.record.recent[0].notes).toEqual({ duplicates: 1 });
  });

  it('whose message was not deleted is neither sent nor counted again', () => {
    const event = plain().job('F1').again();
    expect([event.sent, event.of('reportDropped')]).toEqual([['F1'], []]);
  });

  it('that is redriven after a later one is superseded', () => {
    const event = plain();
    const notification = { ...event.notification('F1'), redriven: 'yes' };
    event.job('R1').take({ kind: 'job', notification, reason: 'unasked' });
    expect([event.sent, event.history]).toEqual([['R1'], ['R1 delivered', 'F1 superseded']]);
  });

  describe('that is replayed', () => {
    function replay(parked, ...later) {
      const event = plain({ answers: [400] }).job('F1');
      const [{ position }] = event.pending;
      const notification = event
        .jobs(...later)
        .notification('F1', { replay: { mode: 'newest', position, attempts: 1 } });
      return event.take({ kind: 'job', notification, parked, reason: 'unasked' });
    }
    const item = { incident: 1, parkedAt: T };

    it('is sent again', () => expect(replay(item).history).toEqual(['F1 delivered']));
    it('is not sent once its parked item is gone', () => expect(replay(undefined).sent).toEqual(['F1']));
    it('is not sent after a later one', () => {
      const event = replay(item, 'R1');
      expect([event.sent, event.order('dropParked')]).toEqual([['F1', 'R1'], ['dropParked']]);
    });
  });
});

describe('a turn', () => {
  const failed = () =>
    plain({ answers: [503] })
      .job('F1')
      .pass(2);

  it.each([
    ['send', {}, 2],
    ['probe', {}, 2],
    ['review', {}, 1],
    ['send', { triedAt: T - 1 }, 1],
  ])('to %s with %j makes it %i attempts', (purpose, rest, attempts) => {
    expect(failed().turn(purpose, rest).sent).toHaveLength(attempts);
  });

  it('is for one step while the destination is down', () => {
    expect(failed().job('R1').set({ health: DOWN }).turn('probe').waiting).toEqual(['R1 ready']);
  });

  it('to probe passes an automatic disable', () => {
    const event = plain({ health: AUTO_DISABLED }).job('F1');
    expect([event.sent, event.history]).toEqual([[], ['F1 disabled']]);
    expect(event.turn('probe').sent).toEqual(['F1']);
  });

  it('to discard drops what is held, says so last, and closes no incident', () => {
    const event = failed();
    event.turn('discard', { through: event.record.last });
    expect([event.waiting, event.incident.state, event.owed]).toEqual([[], 'firing', [`address ${A}`]]);
    const order = event.order('discardParked', 'store', 'withdrawFeedback', 'save');
    expect(order).toEqual(['discardParked', 'save', 'store', 'withdrawFeedback', 'save']);
    expect(event.of('save').map(({ record }) => record.discarded)).toEqual([undefined, event.record.last]);
  });

  it('to discard spares what came after it was asked for', () => {
    const event = failed();
    const through = event.record.last;
    expect(event.job('R1').turn('discard', { through }).waiting).toEqual(['R1 ready']);
  });
});

describe('a digest', () => {
  function ended(event, status, rest = {}) {
    const members = [{ eventKey: 'key', position: event.pending[0].position }];
    const result = status ? { outcome: answer(status), startedAt: T, at: T } : 'abandoned';
    const digest = { members, alone: [], places: [event.place], until: T, result, ...rest };
    const input = { kind: 'digestEnded', digestId: 'd', digest, random: 0 };
    return event.step(input);
  }
  const queued = () => chat().set({ health: PAUSED }).job('F1');

  it.each([
    [200, { status: { kind: 'delivered', digestId: 'd' } }, 1],
    [503, { status: { kind: 'retrying' } }, 1],
    [429, { status: { kind: 'retrying', awaits: 'pace' } }, 0],
    [400, { status: { kind: 'ready' }, isAlone: true }, 0],
    [undefined, { status: { kind: 'ready' }, wasInCrashedDigest: true }, 1],
  ])('that ends with %s leaves its firing %j, with %i owed', (status, entry, owed) => {
    const { event } = ended(queued(), status);
    expect(event.pending).toMatchObject([entry]);
    expect(event.record.incident.owed).toHaveLength(owed);
  });

  it('that has killed three workers sends its members one by one', () => {
    const event = queued();
    const places = Array(3).fill(event.place);
    expect(ended(event, undefined, { places }).event.pending).toMatchObject([{ isAlone: true }]);
  });

  it('that crashed takes no member back that was to go alone', () => {
    expect(ended(queued(), undefined, { alone: ['key'] }).event.pending).toMatchObject([{ isAlone: true }]);
  });

  it('that made no request changes nothing', () => {
    const event = queued();
    expect(ended(event, undefined, { places: [] }).event).toEqual(event.stored());
  });

  it('leaves a message that says FIRING owed its edit, at the lowest rank', () => {
    const { effects } = ended(chat().job('F1').set({ health: PAUSED }).job('R1'), 200);
    expect(effects).toMatchObject([
      { kind: 'copy', envelope: { closes: { reference: { ts: 'F1' } } } },
      { kind: 'save' },
    ]);
    const edit = chat().set({ health: PAUSED }).job('R1', effects[0].envelope);
    const repeat = plain({ answers: [200, 503] }).jobs('F1', 'F2');
    expect(edit.pending).toMatchObject([{ rank: repeat.pending[0].rank, isAlone: true }]);
  });
});

describe('the other inputs', () => {
  it('read: what the record calls delivered is not sent again', () => {
    const event = plain({ answers: [503] })
      .job('F1')
      .pass(2)
      .crashAfter(2)
      .turn();
    expect(event.waiting).toEqual(['F1 retrying']);
    expect([event.again().sent, event.waiting]).toEqual([['F1', 'F1'], []]);
  });

  it('read: a parked notification expires after 14 days', () => {
    const event = plain({ status: 400 }).job('F1');
    expect(event.pass(14 * 86_400 - 1).turn('review').waiting).toEqual(['F1 parked']);
    expect(event.pass(1).turn('review').waiting).toEqual([]);
  });

  it('destinationDeleted: all that is held awaits an operator, and does not fall back', () => {
    const { event } = plain({ status: 503 }).jobs('F1', 'R1').step({ kind: 'destinationDeleted' });
    const entry = { mayFallBack: false, status: { kind: 'parked', awaits: 'operator' } };
    expect(event.pending).toMatchObject([entry, entry]);
    expect(event.failures).toHaveLength(2);
  });

  it('starting: a notification is parked after three recorded starts', () => {
    const event = plain({ health: PAUSED }).job('F1').pass(60);
    const start = () => event.take({ kind: 'starting', entry: event.pending[0] });
    start();
    expect(start().turn('review').waiting).toEqual(['F1 ready']);
    expect([start().turn().history, event.sent]).toEqual([['F1 exhausted'], []]);
  });

  it('jobExpired: what is behind it goes on', () => {
    const event = plain({ status: 503 }).jobs('F1', 'R1');
    expect(event.take({ kind: 'jobExpired', entry: event.pending[0] }).waiting).toEqual(['R1 ready']);
  });

  it('none changes its argument, and each gives the same step again', () => {
    const event = withFallback({ status: 503 }).job('F1').pass(60);
    const input = { kind: 'postponed', destination: event.destination };
    const before = structuredClone(event.stored());
    expect(event.step(input).event).not.toEqual(before);
    expect(event.step(input)).toEqual(event.step(input));
    expect(event.stored()).toEqual(before);
  });
});

describe('a crash between any two effects', () => {
  const once = (list) => list.filter((one, index) => one !== list[index - 1]);
  const job = (title, options) => (event) => event.job(title, options);
  const retry = (event) => event.set({ status: 200 }).pass(60).turn();
  const failing = (title) => (event) => event.set({ status: 503 }).job(title);

  it.each([
    ['a healthy event', plain, [job('F1'), job('R1')], ['F1', 'R1'], []],
    ['an outage', plain, [failing('F1'), job('R1'), retry, (event) => event.turn()], ['F1', 'R1'], []],
    ['two ways', plain, [job('F1'), job('F1', ROUTED), job('R1'), job('R1', ROUTED)], ['F1', 'R1'], []],
    ['a route', () => route('db'), [job('F1'), job('R1')], [], ['F1 to db', 'R1 to db']],
    [
      'a fallback',
      () => withFallback({ status: 400 }),
      [job('F1'), (event) => event.set({ status: 200 }).job('R1')],
      ['F1', 'R1'],
      ['F1 to backup', 'R1 to backup'],
    ],
    [
      'a mute',
      () => plain({ isMuted: true }),
      [job('F1'), (event) => event.set({ isMuted: false }).turn(), job('R1')],
      ['F1', 'R1'],
      [],
    ],
    [
      'a cancelled resolve',
      pager,
      [job('F1'), failing('R1'), (event) => event.set({ status: 200 }).job('F2'), job('R2')],
      ['F1', 'R1', 'the old resolve', 'F2', 'R2'],
      [],
    ],
  ])('loses and reorders nothing of %s', (_, make, messages, sent, copies) => {
    for (const victim of messages)
      for (let steps = 0; steps <= 12; steps++) {
        const event = make();
        for (const message of messages)
          if (message === victim) message(event.crashAfter(steps)).again();
          else message(event);
        expect(
          [once(event.sent), once(event.copies), event.waiting, isOpen(event.record)],
          `message ${messages.indexOf(victim)}, after ${steps} effects`,
        ).toEqual([sent, copies, [], false]);
      }
  });
});

it("a crash between a fallback's copies lets no earlier resolve close it", () => {
  for (let steps = 1; steps <= 8; steps++) {
    const event = withFallback({ health: PAUSED }).jobs('R0', 'F1').pass(60);
    event.crashAfter(steps).turn('review').turn('review');
    expect(new Set(event.copies)).toEqual(new Set(['F1 to backup']));
  }
});
