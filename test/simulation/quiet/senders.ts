import { SqsNotificationDispatcher } from '../../../functions/index.js';
import { sleep } from '../../../functions/util/timers.js';
import { insist } from '../incidents/evaluator.js';
import { isLeftOut } from './checker/jobs.js';

// Each returns a function that tells of some alerts' next changes, given as `{ alert, state, severity }`, until they are accepted.

const RESEND_MS = 300_000;
/** Longer than any outage, since the ends of leases are another family's. */
const LEASE_MS = 3_600_000;

const isoOf = (time) => new Date(time).toISOString();
const titleOf = ({ alert, index }) => `${alert.name}#${index}`;
const isFiring = (job) => job?.state === 'ALERT';

export function evaluator({ world, facts }) {
  const dispatcher = new SqsNotificationDispatcher(world.process().config);
  const dispatch = async (job) => {
    const { alert, state, severity, opener, startedAt } = job;
    const { alertname, ...labels } = alert.labels;
    const times = { startTime: opener.startedAt, endTime: startedAt };
    const message = { title: titleOf(job), state, severity, labels, ...times };
    const channel = { type: 'webhook', webhookId: alert.entry };
    const input = { eventId: alert.name, alertId: alertname, channel, message };
    await insist(() => dispatcher.dispatch(input).then(() => true));
    facts.accepted(job);
  };
  return (changes) => Promise.all(changes.map((change) => dispatch(facts.sent(change))));
}

export function prometheus({ facts }, { request }) {
  const inTurn = oneAtATime();
  const post = (jobs) =>
    insist(async () => {
      const alerts = jobs.map((job) => alertOf(job, Date.now() + LEASE_MS));
      return (await request('POST', '/api/v2/alerts', alerts)).statusCode === 200;
    });
  void (async () => {
    for (;;) {
      await sleep(RESEND_MS);
      await inTurn(() => firingAt(facts, 'prometheus').length > 0 && post(firingAt(facts, 'prometheus')));
    }
  })();
  return (changes) => inTurn(() => tell(facts, changes, post));
}

/** It groups by `alertname`, and sends the whole group for any change. The state `gap` leaves an alert out, or lists it again. */
export function alertmanager({ facts }, send) {
  const inTurn = oneAtATime();
  const listedWith = (alertname) =>
    firingAt(facts, 'alertmanager').filter(
      ({ alert }) => alert.labels.alertname === alertname && !isLeftOut(alert),
    );
  const postGroup = (alertname, changed = []) => {
    const members = [...new Set([...listedWith(alertname), ...changed])];
    const payload = {
      version: '4',
      status: members.some(isFiring) ? 'firing' : 'resolved',
      groupKey: `{}:{alertname="${alertname}"}`,
      groupLabels: { alertname },
      alerts: members.map((job) => ({
        ...alertOf(job, Date.parse('0001-01-01T00:00:00Z')),
        status: isFiring(job) ? 'firing' : 'resolved',
        fingerprint: job.alert.name,
      })),
    };
    return insist(async () => (await send(payload)).statusCode === 202);
  };
  const post = async (jobs) => {
    for (const name of new Set(jobs.map(({ alert }) => alert.labels.alertname)))
      await postGroup(
        name,
        jobs.filter(({ alert }) => alert.labels.alertname === name),
      );
  };
  const toggle = async (alert) => {
    const { alertname } = alert.labels;
    // It sends no empty group.
    if (!isLeftOut(alert) && listedWith(alertname).length === 1) return;
    const word = facts.toggled(alert);
    await postGroup(alertname);
    facts.accepted(word);
  };
  return (changes) =>
    inTurn(() => (changes[0].state === 'gap' ? toggle(changes[0].alert) : tell(facts, changes, post)));
}

async function tell(facts, changes, post) {
  const jobs = changes.map((change) => facts.sent(change));
  await post(jobs);
  for (const job of jobs) facts.accepted(job);
}

function firingAt(facts, source) {
  return facts.alerts
    .flatMap((alert) => (alert.source === source ? alert.jobs.slice(-1) : []))
    .filter(isFiring);
}

function alertOf(job, endsAt) {
  return {
    labels: { ...job.alert.labels, severity: job.severity },
    annotations: { summary: titleOf(job) },
    startsAt: isoOf(job.opener.startedAt),
    endsAt: isoOf(isFiring(job) ? endsAt : job.startedAt),
  };
}

/** So that no resend passes a change. */
function oneAtATime() {
  let last = Promise.resolve();
  return (work) => {
    last = last.then(work);
    return last;
  };
}
